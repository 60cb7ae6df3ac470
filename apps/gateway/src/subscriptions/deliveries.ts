import { createHash } from 'node:crypto';
import { healthEvents, streams, type HealthEvent } from '@muster/contracts';
import { backoff, MusterError, SECOND } from '@muster/contracts/core';
import type { Bus } from '@muster/platform/nats';
import {
  decodeRecord,
  isAckSubject,
  parseAckSubject,
  readRecord,
  SNAPSHOT_END,
  storeError,
  SUBSCRIPTION_LAPSED,
  SUBSCRIPTION_UID,
} from '@muster/platform/store';
import type { Delivery } from '@muster/sdk/client/types';
import type { ConsumerInfo } from '@nats-io/jetstream';
import { nanos, type Msg } from '@nats-io/transport-node';
import { askStore } from '../ask-store.ts';
import { flagged } from '../streams/gaps.ts';
import type { HealthView } from '../views/health.ts';
import { STREAM } from './consumers.ts';

/** A pull cannot be called off, so a long wait is made of short ones. */
const LONGEST_PULL_MS = SECOND;
const SHORTEST_PULL_MS = 50;
/** How long past its wait a pull goes on passing over events that are not to be given out. */
const OVERTIME_MS = 5 * SECOND;
const ANSWER_WITHIN_MS = 10 * SECOND;
const LOOKS = 10;
const PULL_EXPIRED = 408;
const RECEIPT = /^([\da-f]{16})-(\d{1,15})-(\d{1,15})$/;

/** What a worker can say of its event, in JetStream's words. */
const VERDICTS = { ack: '+ACK', extend: '+WPI', release: '-NAK' };
export type Verdict = keyof typeof VERDICTS;

const snapshotEndOf = ({ config }: ConsumerInfo): number => Number(config.metadata?.[SNAPSHOT_END] ?? 0);

/** Hands out the events of durable subscriptions. It remembers nothing, so any gateway takes any receipt. */
export class Deliveries {
  constructor(
    private readonly bus: Bus,
    private readonly health: HealthView,
  ) {}

  /** Undefined if no event is free within the wait, or the worker leaves. */
  async pull(consumer: ConsumerInfo, waitMs: number, workerLeft: AbortSignal): Promise<Delivery | undefined> {
    if (consumer.config.metadata?.[SUBSCRIPTION_LAPSED]) {
      const cause = 'the subscription was left unread for so long that removals which it had not had are forgotten';
      throw new MusterError('conflict', `${cause}; delete it and make it anew, to start from the present state`);
    }
    const { clock } = this.bus.context;
    const deadline = clock.monotonic() + waitMs;
    for (;;) {
      const message = await this.#next(consumer, deadline - clock.monotonic());
      const delivery = message && (await this.#deliver(consumer, message, workerLeft));
      if (delivery) return delivery;
      if (workerLeft.aborted || clock.monotonic() >= deadline + (message ? OVERTIME_MS : 0)) return undefined;
    }
  }

  /**
   * The subject is made from the consumer that the caller was let in to, so no receipt reaches another. Only the latest
   * delivery counts: a late acknowledgement would free the next event while a second worker is still on this one.
   */
  async settle(consumer: ConsumerInfo, receipt: string, verdict: Verdict): Promise<void> {
    const [, mark, sequence, delivery] = RECEIPT.exec(receipt) ?? [];
    if (mark === undefined) throw new MusterError('invalid', 'receipt: is not one; send it as the pull gave it');
    if (mark !== this.#markOf(consumer)) {
      throw new MusterError('conflict', 'the receipt is of another subscription, or an earlier one; pull again');
    }
    const { name, delivered, num_ack_pending: outstanding } = await this.#knowing(consumer, Number(delivery));
    if (outstanding === 0 || Number(delivery) !== delivered.consumer_seq || Number(sequence) > delivered.stream_seq) {
      throw new MusterError('conflict', 'the event has been acknowledged, or given out again; pull the next');
    }
    await this.#answer(`$JS.ACK.${STREAM}.${name}.1.${sequence}.${delivery}.0.0`, VERDICTS[verdict]);
  }

  /** In a cluster a delivery shows in its consumer's state only once a majority has stored it. */
  async #knowing(consumer: ConsumerInfo, delivery: number): Promise<ConsumerInfo> {
    const { bus } = this;
    let latest = consumer;
    for (let tries = 1; bus.isClustered && latest.delivered.consumer_seq < delivery && tries <= LOOKS; tries++) {
      await bus.scope.sleep(backoff(tries, 1, SECOND));
      latest = await askStore(bus, bus.manager.consumers.info(STREAM, consumer.name));
    }
    return latest;
  }

  async #next({ name }: ConsumerInfo, waitMs: number): Promise<Msg | undefined> {
    const expires = nanos(Math.round(Math.min(Math.max(waitMs, SHORTEST_PULL_MS), LONGEST_PULL_MS)));
    const subject = `$JS.API.CONSUMER.MSG.NEXT.${STREAM}.${name}`;
    const message = await this.#request(subject, JSON.stringify({ batch: 1, expires }), { noMux: true });
    if (isAckSubject(message.reply)) return message;
    if (message.headers?.code === PULL_EXPIRED) return undefined;
    throw storeError(message.headers?.description);
  }

  async #deliver(consumer: ConsumerInfo, message: Msg, workerLeft: AbortSignal): Promise<Delivery | undefined> {
    const { subject, data, reply = '' } = message;
    const event = decodeRecord(this.bus, healthEvents, subject, data);
    if (!event) return this.#answer(reply, '+TERM');
    const { attempt, sequence, delivery } = parseAckSubject(reply);
    if (await this.#isSuperseded(consumer, subject, sequence)) return this.#answer(reply, VERDICTS.ack);
    const gap = sequence > snapshotEndOf(consumer) && (await this.#followsGap(subject, sequence, event));
    if (workerLeft.aborted) return this.#answer(reply, VERDICTS.release);
    return { event: flagged(event, gap), attempt, receipt: `${this.#markOf(consumer)}-${sequence}-${delivery}` };
  }

  /** Whether its workload had changed again by the time that the subscription was made. */
  async #isSuperseded(consumer: ConsumerInfo, subject: string, sequence: number): Promise<boolean> {
    const end = snapshotEndOf(consumer);
    if (sequence >= end) return false;
    const next = await readRecord(this.bus, streams.health, { seq: sequence + 1, next_by_subj: subject });
    return next !== undefined && next.sequence <= end;
  }

  async #followsGap(subject: string, sequence: number, { revision }: HealthEvent): Promise<boolean> {
    const oldest = await readRecord(this.bus, streams.health, { seq: 1, next_by_subj: subject });
    if (oldest && oldest.sequence < sequence) return false;
    if (revision > 1) return true;
    // The removal of an earlier workload of this name may be lost.
    const { events } = await this.health.read([subject]);
    return (await this.health.retention()).mayHaveCut(events);
  }

  /** Sequences start over with a new consumer and with a new store. */
  #markOf({ name, config }: ConsumerInfo): string {
    const identity = [name, config.metadata?.[SUBSCRIPTION_UID], this.health.watch.epoch].join();
    return createHash('sha256').update(identity).digest('hex').slice(0, 16);
  }

  async #answer(ackSubject: string, verdict: string): Promise<undefined> {
    await this.#request(ackSubject, verdict);
  }

  /** An event comes under its own subject, so only an inbox of its own (`noMux`) can tell which pull it answers. */
  #request(subject: string, body: string, { noMux = false } = {}): Promise<Msg> {
    return askStore(this.bus, this.bus.connection.request(subject, body, { timeout: ANSWER_WITHIN_MS, noMux }));
  }
}
