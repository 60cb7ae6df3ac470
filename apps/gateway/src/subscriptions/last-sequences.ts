import { streams } from '@muster/contracts';
import { SECOND } from '@muster/contracts/core';
import { requestError, type Bus } from '@muster/platform/nats';
import { readRecord, storeError } from '@muster/platform/store';
import type { Msg } from '@nats-io/transport-node';
import { askStore } from '../ask-store.ts';
import { STREAM } from './consumers.ts';

const [END_OF_BATCH, NONE_FOUND] = [204, 404];
const ANSWER_WITHIN_MS = 10 * SECOND;
const ATTEMPTS = 5;

/** In one request: the sequence of each key's last health record up to `upTo`. NATS takes 1,024 keys at most. */
export async function lastSequences(bus: Bus, keys: readonly string[], upTo: number): Promise<Map<string, number>> {
  if (keys.length === 0 || upTo < 1) return new Map();
  for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
    // Any replica may answer. One that has the very last record is not behind.
    const proof = bus.isClustered ? await readRecord(bus, streams.health, { seq: upTo }) : undefined;
    const found = await ask(bus, proof ? [...new Set(keys).add(proof.key)] : keys, upTo);
    if (!proof || found.get(proof.key) === upTo) return found;
  }
  throw storeError(`a copy of ${STREAM} is behind the others`);
}

async function ask(bus: Bus, keys: readonly string[], upTo: number): Promise<Map<string, number>> {
  const found = new Map<string, number>();
  function takePart({ headers }: Msg): boolean {
    if (headers?.code !== 0) return false;
    found.set(headers.last('Nats-Subject'), Number(headers.last('Nats-Sequence')));
    return true;
  }
  const query = Buffer.from(JSON.stringify({ multi_last: keys, up_to_seq: upTo }));
  const request = bus.requests
    .send(`$JS.API.DIRECT.GET.${STREAM}`, query, ANSWER_WITHIN_MS, { takePart })
    .catch((error: unknown) => {
      throw requestError(error, 'JetStream');
    });
  const { headers } = await askStore(bus, request);
  if (headers?.code === END_OF_BATCH || headers?.code === NONE_FOUND) return found;
  throw storeError(headers?.description);
}
