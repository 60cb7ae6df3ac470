import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { systemClock } from '@muster/platform/runtime';

/**
 * Keeps the first `bytes` of a command's output, or the last if that is negative. Call the result after the exit. It
 * waits up to `trailingMs` for the rest: a daemon that the command started can hold the pipes open for ever.
 */
export function collectOutput(streams: readonly Readable[], bytes: number): (trailingMs: number) => Promise<string> {
  let kept = Buffer.alloc(0);
  const collect = (chunk: Buffer): void => {
    if (bytes < 0) kept = Buffer.concat([kept, chunk]).subarray(bytes);
    else if (kept.length < bytes) kept = Buffer.concat([kept, chunk]).subarray(0, bytes);
  };
  const closed = streams.map((stream) => new Promise((resolve) => stream.on('data', collect).once('close', resolve)));
  return async (trailingMs) => {
    await Promise.race([Promise.all(closed), once(systemClock.timeout(trailingMs), 'abort')]);
    for (const stream of streams) stream.destroy();
    return kept.toString().trim();
  };
}
