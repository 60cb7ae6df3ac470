import { setTimeout as sleep } from 'node:timers/promises';
import { backoff, hasCode, MusterError, SECOND } from '@muster/contracts/core';
import type { EventSourceMessage } from 'eventsource-parser';
import { notAGateway } from './failures.ts';
import type { Request, Transport } from './transport.ts';

/** What a watch gives: a snapshot as `changed`, then `synced`, then changes. */
export type Signal<Item> =
  | { readonly type: 'changed'; readonly item: Item }
  /** Of resources and totals. A workload's last health event is a change to the state `removed`. */
  | { readonly type: 'deleted'; readonly item: Item }
  | { readonly type: 'synced' }
  /** Forget all so far: a new snapshot follows. */
  | { readonly type: 'reset' }
  /** The watch tries again by itself, for ever. */
  | { readonly type: 'disconnected'; readonly error: MusterError }
  | { readonly type: 'reconnected' };

export interface WatchOptions {
  /** Ends the watch, without an error. */
  readonly signal?: AbortSignal;
}

/** Undefined for an event that a later release has added. */
function signalOf<Item>({ event, data }: EventSourceMessage, url: string): Signal<Item> | undefined {
  if (event === 'synced' || event === 'reset') return { type: event };
  if (event !== 'health' && event !== 'changed' && event !== 'deleted') return undefined;
  try {
    return { type: event === 'deleted' ? event : 'changed', item: JSON.parse(data) as Item };
  } catch {
    throw notAGateway(url, 'with an event that is not JSON', 'invalid');
  }
}

/** Follows a stream of events across connections. Only the first must succeed, so that a wrong URL shows at once. */
export async function* follow<Item>(
  transport: Transport,
  request: Request,
  { signal }: WatchOptions,
): AsyncGenerator<Signal<Item>> {
  let cursor = '';
  let hasConnected = false;
  let failures = 0;

  for (;;) {
    try {
      const headers = cursor === '' ? undefined : { 'last-event-id': cursor };
      // Whoever starts over is promised a snapshot.
      const query = hasConnected ? { ...request.query, since: undefined } : request.query;
      const events = await transport.stream({ ...request, query, headers, signal });
      if (hasConnected) yield { type: 'reconnected' };
      if (hasConnected && cursor === '') yield { type: 'reset' };
      hasConnected = true;
      failures = 0;
      for await (const event of events) {
        if (signal?.aborted === true) return;
        // The cursor from before a reset says nothing of how much of the new snapshot has arrived.
        cursor = event.id ?? (event.event === 'reset' ? '' : cursor);
        const next = signalOf<Item>(event, transport.url);
        if (next !== undefined) yield next;
      }
      throw new MusterError('unavailable', `the gateway at ${transport.url} closed the connection`);
    } catch (error) {
      if (signal?.aborted === true) return;
      if (!hasConnected || !hasCode(error, 'unavailable')) throw error;
      if (failures++ === 0) yield { type: 'disconnected', error };
    }
    await sleep(backoff(failures, 100, 2 * SECOND), undefined, { signal }).catch(() => undefined);
  }
}
