import { createHash } from 'node:crypto';
import { MusterError, SECOND } from '@muster/contracts/core';
import { applyVerdict, nextBatch, reclaim, type Verdict } from '@muster/domain/health';
import type { Bus } from '@muster/platform/nats';
import { SUBSCRIPTION_LAPSED, SUBSCRIPTION_UID } from '@muster/platform/store';
import { LARGEST_BATCH, type Delivery } from '@muster/sdk/client/types';
import type { ConsumerInfo } from '@nats-io/jetstream';
import { millis } from '@nats-io/transport-node';
import { askStore } from '../ask-store.ts';
import { flagged } from '../streams/gaps.ts';
import type { HealthView } from '../views/health.ts';
import { Backlog, snapshotEndOf } from './backlog.ts';
import { STREAM } from './consumers.ts';
import { Heads, type Head } from './heads.ts';
import type { ProgressRecords, StoredProgress } from './progress.ts';

/** How long past its wait a pull goes on passing over events that are not to be given out. */
const OVERTIME_MS = 5 * SECOND;
/** How soon a head comes again that was given out while a worker held a batch. */
const LOOK_AGAIN_MS = 250;
/** How many records are read at first where most may be superseded. It doubles for as long as all are. */
const FIRST_STRIDE = 32;
const RECEIPT = /^([\da-f]{16})-(\d{1,15})-(\d{1,15})$/;

export interface Pull {
  readonly limit: number;
  readonly waitMs: number;
  readonly workerLeft: AbortSignal;
}

/** What came of a head: a batch, events that were passed over, or nothing because another worker is at it. */
type Outcome = Delivery[] | 'passed' | 'busy';

/** How much longer a worker may be silent. Both times are NATS's, so no gateway's clock counts. */
const timeLeft = ({ time }: StoredProgress, { config, ts = '' }: ConsumerInfo): number =>
  time + millis(config.ack_wait ?? 0) - Date.parse(ts);

/**
 * Hands out the events of durable subscriptions. It remembers nothing, so any gateway takes any receipt.
 *
 * A batch is the consumer's head and the records after it, and the consumer is reset to its end once it is done. The
 * consumer alone cannot keep the order: it lets go of a head that leaves the history, and obeys a reset that comes
 * late. So what is out and what is done is decided by compare-and-set on the progress record, and the consumer follows.
 */
export class Deliveries {
  readonly #heads: Heads;
  readonly #backlog: Backlog;

  constructor(
    private readonly bus: Bus,
    private readonly health: HealthView,
    private readonly records: ProgressRecords,
  ) {
    this.#heads = new Heads(bus);
    this.#backlog = new Backlog(bus, health);
  }

  /** Empty if no event is free within the wait, or the worker leaves. */
  async pull(consumer: ConsumerInfo, pull: Pull): Promise<Delivery[]> {
    if (consumer.config.metadata?.[SUBSCRIPTION_LAPSED]) {
      const cause = 'the subscription was left unread for so long that removals which it had not had are forgotten';
      throw new MusterError('conflict', `${cause}; delete it and make it anew, to start from the present state`);
    }
    const { clock } = this.bus.context;
    const deadline = clock.monotonic() + pull.waitMs;
    for (let stride = FIRST_STRIDE; ; stride = Math.min(2 * stride, LARGEST_BATCH)) {
      const head = await this.#heads.take(consumer.name, deadline - clock.monotonic());
      const outcome = head && (await this.#handOutOrGiveBack(consumer, head, pull, stride));
      if (Array.isArray(outcome)) return outcome;
      if (pull.workerLeft.aborted || clock.monotonic() >= deadline + (outcome === 'passed' ? OVERTIME_MS : 0))
        return [];
    }
  }

  /** The record is that of the consumer that the caller was let in to, so no receipt reaches another. */
  async settle(consumer: ConsumerInfo, receipt: string, verdict: Verdict): Promise<void> {
    const [, mark, sequence, batch] = RECEIPT.exec(receipt) ?? [];
    if (mark === undefined) throw new MusterError('invalid', 'receipt: is not one; send it as the pull gave it');
    if (mark !== this.#markOf(consumer)) {
      throw new MusterError('conflict', 'the receipt is of another subscription, or an earlier one; pull again');
    }
    const { name, delivered, num_ack_pending } = consumer;
    const held = { sequence: delivered.stream_seq, delivery: delivered.consumer_seq };
    for (;;) {
      const stored = await this.records.read(name, mark);
      const { progress } = stored;
      // A plain NATS client takes over without a word in the record.
      const isTakenOver = timeLeft(stored, consumer) <= 0 && held.delivery !== progress.delivery;
      const next = applyVerdict(progress, { batch: Number(batch), sequence: Number(sequence) }, verdict);
      if (!next || isTakenOver) {
        // This may repeat an acknowledgement that broke off before it had moved the consumer.
        const isBehind = !progress.isOut && num_ack_pending > 0 && held.sequence <= progress.done;
        if (isBehind) await this.#heads.moveOn(name, held, progress.done);
        throw new MusterError('conflict', 'the event has been acknowledged, or given out again; pull the next');
      }
      if (!(await this.records.replace(stored, next))) continue;
      return next.isOut ? this.#heads.keep(name, held) : this.#heads.moveOn(name, held, next.done);
    }
  }

  /** A head that is dropped would keep every worker waiting for `ackWait`. */
  async #handOutOrGiveBack(consumer: ConsumerInfo, head: Head, pull: Pull, stride: number): Promise<Outcome> {
    try {
      return await this.#handOut(consumer, head, pull, stride);
    } catch (error) {
      this.#heads.giveBack(consumer.name, head).catch(() => undefined);
      throw error;
    }
  }

  async #handOut(consumer: ConsumerInfo, head: Head, pull: Pull, stride: number): Promise<Outcome> {
    const { name } = consumer;
    const stored = await this.records.read(name, this.#markOf(consumer));
    const giveBack = (delayMs?: number): Promise<Outcome> =>
      this.#heads.giveBack(name, head, delayMs).then(() => 'busy');
    const passOver = (done: number): Promise<Outcome> => this.#heads.moveOn(name, head, done).then(() => 'passed');

    if (stored.progress.isOut && head.sequence <= stored.progress.last) {
      const left = timeLeft(stored, await askStore(this.bus, this.bus.manager.consumers.info(STREAM, name)));
      if (left > 0) return giveBack(Math.min(left, LOOK_AGAIN_MS));
    }
    if (head.sequence <= stored.progress.done) return passOver(stored.progress.done);

    const free = reclaim(stored.progress);
    // A plain NATS client may have had it.
    const progress = head.attempt > 1 ? { ...free, tried: Math.max(free.tried, head.sequence) } : free;
    const wanted = head.sequence <= progress.tried ? 1 : pull.limit;
    const count = head.sequence < snapshotEndOf(consumer) ? Math.max(wanted, stride) : wanted;
    const { due, end } = await this.#backlog.read(consumer, head, count);
    if (due.length === 0)
      return (await this.records.replace(stored, { ...progress, done: end })) ? passOver(end) : giveBack();

    const sequences = due.slice(0, pull.limit).map(({ sequence }) => sequence);
    const next = nextBatch(progress, sequences, head.delivery);
    const events = due.filter(({ sequence }) => sequence <= next.last);
    const gaps = await this.#backlog.findGaps(consumer, events);
    if (pull.workerLeft.aborted || !(await this.records.replace(stored, next))) return giveBack();
    return events.map((each) => ({
      event: flagged(each.event, gaps.has(each)),
      attempt: next.attempt,
      receipt: `${next.mark}-${each.sequence}-${next.batch}`,
    }));
  }

  /** Sequences start over with a new consumer and with a new store. */
  #markOf({ name, config }: ConsumerInfo): string {
    const identity = [name, config.metadata?.[SUBSCRIPTION_UID], this.health.watch.epoch].join();
    return createHash('sha256').update(identity).digest('hex').slice(0, 16);
  }
}
