import { MusterError } from '@muster/contracts/core';
import { notAGateway, refusal } from './failures.ts';
import type { Request, Transport } from './transport.ts';
import { LARGEST_BODY_BYTES, MOST_BULK_ITEMS, type BulkAnswer } from './types.ts';

export type Attempt<Item, Result> = { item: Item; result: Result } | { item: Item; error: MusterError };

type Batch<Item> = Readonly<{ items: Item[]; manifests: object[] }>;

const ENVELOPE_BYTES = JSON.stringify({ items: [] }).length;

function* batchesOf<Item>(
  items: Iterable<Item>,
  manifestOf: (item: Item) => object,
): Generator<Batch<Item>, undefined> {
  let batch: Batch<Item> = { items: [], manifests: [] };
  let bytes = ENVELOPE_BYTES;
  for (const item of items) {
    const manifest = manifestOf(item);
    const size = Buffer.byteLength(JSON.stringify(manifest)) + ','.length;
    if (batch.items.length === MOST_BULK_ITEMS || (batch.items.length > 0 && bytes + size > LARGEST_BODY_BYTES)) {
      yield batch;
      [batch, bytes] = [{ items: [], manifests: [] }, ENVELOPE_BYTES];
    }
    batch.items.push(item);
    batch.manifests.push(manifest);
    bytes += size;
  }
  if (batch.items.length > 0) yield batch;
}

async function send<Item>(
  transport: Transport,
  request: Request,
  { items, manifests }: Batch<Item>,
): Promise<Attempt<Item, string>[]> {
  try {
    const answers = await transport.items<BulkAnswer>({ ...request, method: 'POST', body: { items: manifests } });
    return items.map((item, index) => {
      const answer = answers[index];
      if (!answer) throw notAGateway(transport.url, 'with too short a list');
      if ('outcome' in answer) return { item, result: answer.outcome };
      return { item, error: refusal(transport.url, answer.problem.status, answer.problem) };
    });
  } catch (error) {
    if (!(error instanceof MusterError)) throw error;
    return items.map((item) => ({ item, error }));
  }
}

/**
 * Gives the outcome of each item, in their order. A refusal concerns only its item. Once Muster is unavailable no more
 * are sent, and that error is thrown when the others have been given.
 */
export async function* writeInBulk<Item>(
  transport: Transport,
  request: Request,
  items: Iterable<Item>,
  manifestOf: (item: Item) => object,
): AsyncGenerator<Attempt<Item, string>> {
  for (const batch of batchesOf(items, manifestOf)) {
    let outage: MusterError | undefined;
    for (const attempt of await send(transport, request, batch)) {
      if ('error' in attempt && attempt.error.code === 'unavailable') outage ??= attempt.error;
      else yield attempt;
    }
    if (outage) throw outage;
  }
}
