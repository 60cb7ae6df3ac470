import { setImmediate as nextTurn } from 'node:timers/promises';

export const BATCH_BYTES = 64 * 1024;

/** Joins pieces into writes of a good size. Between two, the event loop turns, so a long answer delays no event. */
export async function* inBatches(pieces: Iterable<Buffer>): AsyncGenerator<Buffer> {
  let batch: Buffer[] = [];
  let bytes = 0;
  for (const piece of pieces) {
    batch.push(piece);
    bytes += piece.length;
    if (bytes < BATCH_BYTES) continue;
    yield batch.length === 1 ? piece : Buffer.concat(batch);
    batch = [];
    bytes = 0;
    await nextTurn();
  }
  if (bytes > 0) yield Buffer.concat(batch);
}

/** Maps each item only when it is asked for. */
export function* lazily<From, To>(items: Iterable<From>, convert: (item: From) => To): Generator<To> {
  for (const item of items) yield convert(item);
}
