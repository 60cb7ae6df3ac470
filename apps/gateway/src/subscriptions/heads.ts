import { SECOND } from '@muster/contracts/core';
import { requestError, type Bus } from '@muster/platform/nats';
import { isAckSubject, parseAckSubject, storeError } from '@muster/platform/store';
import { nanos } from '@nats-io/transport-node';
import { askStore } from '../ask-store.ts';
import { STREAM } from './consumers.ts';

/** A pull cannot be called off, so a long wait is made of short ones. */
const LONGEST_PULL_MS = SECOND;
const SHORTEST_PULL_MS = 50;
const ANSWER_WITHIN_MS = 10 * SECOND;
const PULL_EXPIRED = 408;

/** A record that the consumer has given out, and its count of deliveries then. */
export type Held = Readonly<{ sequence: number; delivery: number }>;

/** The first record that a subscription is not through with. */
export interface Head extends Held {
  readonly key: string;
  readonly data: Uint8Array;
  readonly attempt: number;
  /** How many more the consumer has. */
  readonly pending: number;
}

/**
 * Takes the head from a subscription's consumer, and moves the consumer on. A consumer gives out one record at a time,
 * so whoever holds the head keeps other gateways and plain NATS clients waiting, for at most `ackWait`.
 */
export class Heads {
  constructor(private readonly bus: Bus) {}

  async take(consumer: string, waitMs: number): Promise<Head | undefined> {
    const expires = nanos(Math.round(Math.min(Math.max(waitMs, SHORTEST_PULL_MS), LONGEST_PULL_MS)));
    const subject = `$JS.API.CONSUMER.MSG.NEXT.${STREAM}.${consumer}`;
    // A record comes under its own subject, so only an inbox of its own can tell which pull it answers.
    const options = { timeout: ANSWER_WITHIN_MS, noMux: true };
    const request = this.bus.connection.request(subject, JSON.stringify({ batch: 1, expires }), options);
    const { subject: key, data, reply, headers } = await askStore(this.bus, request);
    if (isAckSubject(reply)) return { key, data, ...parseAckSubject(reply) };
    if (headers?.code === PULL_EXPIRED) return undefined;
    throw storeError(headers?.description);
  }

  /** Starts `ackWait` again. */
  keep(consumer: string, held: Held): Promise<void> {
    return this.#answer(consumer, held, '+WPI');
  }

  giveBack(consumer: string, held: Held, delayMs = 0): Promise<void> {
    return this.#answer(consumer, held, delayMs > 0 ? `-NAK ${Math.ceil(delayMs)}ms` : '-NAK');
  }

  /** Makes the first record after `done` the head. */
  async moveOn(consumer: string, held: Held, done: number): Promise<void> {
    if (held.sequence > done) return this.giveBack(consumer, held);
    if (held.sequence < done && (await this.#reset(consumer, done + 1))) return;
    return this.#answer(consumer, held, '+ACK');
  }

  /** NATS refuses a place before the consumer's start time, though it gives out what is stored while that lies ahead. */
  async #reset(consumer: string, seq: number): Promise<boolean> {
    const answer = await this.#request(`$JS.API.CONSUMER.RESET.${STREAM}.${consumer}`, JSON.stringify({ seq }));
    return !('error' in (JSON.parse(answer) as object));
  }

  async #answer(consumer: string, { sequence, delivery }: Held, word: string): Promise<void> {
    await this.#request(`$JS.ACK.${STREAM}.${consumer}.1.${sequence}.${delivery}.0.0`, word);
  }

  async #request(subject: string, body: string): Promise<string> {
    const request = this.bus.requests.send(subject, Buffer.from(body), ANSWER_WITHIN_MS).catch((error: unknown) => {
      throw requestError(error, 'JetStream');
    });
    return (await askStore(this.bus, request)).string();
  }
}
