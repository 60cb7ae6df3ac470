import { identityTokens, inboxPrefix, type StreamDefinition } from '@muster/contracts';
import { MusterError } from '@muster/contracts/core';
import type { Bus } from '@muster/platform/nats';
import type { Scope } from '@muster/platform/runtime';
import { AckPolicy, DeliverPolicy, type ConsumerConfig } from '@nats-io/jetstream';
import { createInbox, nanos, type Msg } from '@nats-io/transport-node';
import { isAckSubject, parseAckSubject } from './ack-subject.ts';
import { bodyOf, readRecord, type StoredRecord } from './records.ts';
import { storeError } from './streams.ts';

const HEARTBEAT_MS = 1000;
const MISSED_HEARTBEATS = 3;
const CONTROL_STATUS = 100;
/** A cluster may give the consumer to a server that is down. Making one for a snapshot can itself take seconds. */
const PATIENCE_MS = { resuming: 1000, snapshot: 3000 };

export interface Reading {
  readonly stream: StreamDefinition;
  readonly filters: readonly string[];
  /** The first sequence wanted, or the latest record of each subject. */
  readonly from: number | 'latest';
  /** Tries in a row that have failed. The more, the longer a cluster is waited for. */
  readonly failures?: number;
  onRecord(record: StoredRecord): void;
  /** Called once, when nothing more is pending. */
  onCaughtUp(): void;
}

/**
 * Delivers records in order and without a gap until the scope ends, and rejects as soon as it cannot. It stands in
 * for the client's ordered consumer, which does not resume while its server is down and forgets its deliver policy.
 */
export async function consume(bus: Bus, parent: Scope, reading: Reading): Promise<void> {
  const scope = parent.child(bus.scope.clock);
  try {
    await new Promise<void>((resolve, reject) => {
      scope.defer(resolve);
      const fail = (error: unknown): void => {
        reject(storeError(error));
        void scope.end();
      };
      new PushConsumer(bus, scope, reading, fail).open().catch(fail);
    });
  } finally {
    await scope.end();
  }
}

export function startOf(from: Reading['from'] | Date): Partial<ConsumerConfig> {
  if (from === 'latest') return { deliver_policy: DeliverPolicy.LastPerSubject };
  if (from instanceof Date) return { deliver_policy: DeliverPolicy.StartTime, opt_start_time: from.toISOString() };
  return { deliver_policy: DeliverPolicy.StartSequence, opt_start_seq: from };
}

/** The sequence of the last record that the reading asks for, if there is any, as the stream's leader knows it. */
async function lastWanted(bus: Bus, { stream, filters, from }: Reading): Promise<number | undefined> {
  const records = await Promise.all(filters.map((filter) => readRecord(bus, stream, { last_by_subj: filter })));
  const sequences = records
    .map((record) => record?.sequence ?? 0)
    .filter((last) => last >= (from === 'latest' ? 1 : from));
  return sequences.length === 0 ? undefined : Math.max(...sequences);
}

/** One ephemeral push consumer. */
class PushConsumer {
  #received = 0;
  #silentBeats = 0;
  /** How many deliveries make it caught up, once that is known. */
  #caughtUpAt = Infinity;
  #isCaughtUp = false;
  /** A record that must yet arrive. In a cluster the consumer reads a replica, which may not know that it is behind. */
  #awaited: number | undefined;

  constructor(
    private readonly bus: Bus,
    private readonly scope: Scope,
    private readonly reading: Reading,
    private readonly fail: (error: unknown) => void,
  ) {}

  async open(): Promise<void> {
    const { bus, scope } = this;
    const { stream, filters, from, failures = 0 } = this.reading;
    if (bus.isClustered) this.#awaited = await lastWanted(bus, this.reading);
    const inbox = createInbox(inboxPrefix(identityTokens(bus.identity)));
    const subscription = bus.connection.subscribe(inbox, { callback: (error, message) => this.#take(error, message) });
    scope.defer(() => subscription.unsubscribe());
    bus.changes.on(scope, () => this.#break('the connection was lost'));

    const creation = bus.manager.consumers.add(stream.name, {
      ...startOf(from),
      ...(filters.length === 1 ? { filter_subject: filters[0] } : { filter_subjects: [...filters] }),
      deliver_subject: inbox,
      ack_policy: AckPolicy.None,
      flow_control: true,
      idle_heartbeat: nanos(HEARTBEAT_MS),
      mem_storage: true,
      num_replicas: 1,
    });
    const patienceMs = PATIENCE_MS[from === 'latest' ? 'snapshot' : 'resuming'] * (1 + failures / 8);
    const info = await bus.promptly(creation, patienceMs);
    if (info.num_pending === 0) this.#caughtUpAfter(info.delivered.consumer_seq);
    // Counting ticks, not time, keeps a stall of this process from looking like silence.
    scope.every(HEARTBEAT_MS, () => {
      if (++this.#silentBeats > MISSED_HEARTBEATS) this.#break('its heartbeats stopped');
    });
  }

  #take(error: Error | null, message: Msg): void {
    if (this.scope.isOver()) return;
    this.#silentBeats = 0;
    try {
      if (error) throw error;
      if (isAckSubject(message.reply)) this.#takeRecord(message, message.reply);
      else if (message.headers?.code === CONTROL_STATUS) this.#takeControl(message);
    } catch (cause) {
      this.fail(cause);
    }
  }

  #takeRecord(message: Msg, reply: string): void {
    const { sequence, delivery, time, pending } = parseAckSubject(reply);
    if (delivery !== ++this.#received) return this.#break('a record was lost on the way');
    if (sequence >= (this.#awaited ?? Infinity)) this.#awaited = undefined;
    this.reading.onRecord({ key: message.subject, sequence, time, data: bodyOf(message) });
    this.#caughtUpAfter(pending === 0 ? this.#received : Infinity);
  }

  #takeControl({ reply, headers }: Msg): void {
    const flowControl = reply !== undefined && reply !== '' ? reply : headers?.get('Nats-Consumer-Stalled');
    if (flowControl) this.bus.connection.publish(flowControl);
    else if (Number(headers?.get('Nats-Last-Consumer')) !== this.#received) this.#break('a record was lost on the way');
    else if (this.#awaited !== undefined) this.#break('its server is behind the others');
    else this.#caughtUpAfter(this.#received);
  }

  #caughtUpAfter(deliveries: number): void {
    this.#caughtUpAt = Math.min(this.#caughtUpAt, deliveries);
    const isBehind = this.#received < this.#caughtUpAt || this.#awaited !== undefined;
    if (this.#isCaughtUp || isBehind || this.scope.isOver()) return;
    this.#isCaughtUp = true;
    this.reading.onCaughtUp();
  }

  #break(reason: string): void {
    this.fail(new MusterError('unavailable', `reading ${this.reading.stream.name} broke off: ${reason}`));
  }
}
