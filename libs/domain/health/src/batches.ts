// How a durable subscription's events go out in batches, and what a worker's word on one does.
import type { SubscriptionProgress as Progress } from '@muster/contracts';

export type Verdict = 'ack' | 'extend' | 'release';

/** Names one event of one batch. */
type Receipt = Readonly<{ batch: number; sequence: number }>;

/** Takes back the batch that is out, if any. Nobody knows how far its worker got. */
export const reclaim = (progress: Progress): Progress =>
  progress.isOut ? { ...progress, isOut: false, tried: Math.max(progress.tried, progress.last) } : progress;

/**
 * The next batch, from the sequences that are due. An event that may have been worked on goes alone: if it is what
 * kills its workers, no other event is repeated or counted with it again.
 */
export function nextBatch(progress: Progress, due: readonly number[], delivery: number): Progress {
  const [first = 0] = due;
  const earlierAttempts = first === progress.first ? progress.attempt : Number(first <= progress.tried);
  const last = earlierAttempts > 0 ? first : (due.at(-1) ?? first);
  return { ...progress, batch: progress.batch + 1, isOut: true, first, last, attempt: earlierAttempts + 1, delivery };
}

/** Undefined if the receipt is not of the batch that is out. */
export function applyVerdict(progress: Progress, { batch, sequence }: Receipt, verdict: Verdict): Progress | undefined {
  const { isOut, first, last, done, tried } = progress;
  if (!isOut || batch !== progress.batch || sequence < first || sequence > last) return undefined;
  switch (verdict) {
    case 'ack':
      return { ...progress, done: Math.max(done, sequence), isOut: sequence < last };
    case 'extend':
      return progress;
    case 'release':
      return { ...progress, tried: Math.max(tried, sequence), isOut: false };
  }
}
