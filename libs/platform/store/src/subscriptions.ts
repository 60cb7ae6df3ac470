import { randomBytes } from 'node:crypto';
import type { StreamDefinition } from '@muster/contracts';
import type { Bus } from '@muster/platform/nats';
import { AckPolicy, DeliverPolicy, type ConsumerConfig, type ConsumerInfo } from '@nats-io/jetstream';
import { nanos } from '@nats-io/transport-node';
import { startOf } from './consume.ts';

/** Tells a subscription from an earlier one of its name. */
export const SUBSCRIPTION_UID = 'muster.uid';
/**
 * The stream's last sequence when a subscription without `since` was made. Up to there, only each workload's last event
 * is given out. A consumer with JetStream's own policy for that could not be restored from a backup part way through.
 */
export const SNAPSHOT_END = 'muster.snapshot-end';
/** Set once removals that it had not read have been forgotten. */
export const SUBSCRIPTION_LAPSED = 'muster.lapsed';

interface Terms {
  readonly consumer: string;
  readonly filter: string;
  readonly ackWaitMs: number;
  readonly snapshotEnd: number;
  readonly lapsed?: boolean;
  /** The first sequence or time wanted, if not all. */
  readonly from: number | Date | undefined;
}

/** The JetStream consumer that is a durable subscription. */
export const subscriptionConfig = (terms: Terms): Partial<ConsumerConfig> => ({
  durable_name: terms.consumer,
  filter_subject: terms.filter,
  ...(terms.from === undefined ? { deliver_policy: DeliverPolicy.All } : startOf(terms.from)),
  ack_policy: AckPolicy.Explicit,
  ack_wait: nanos(terms.ackWaitMs),
  // With any more, an event that is given out again could be overtaken by a later one of its workload.
  // A gateway reads the rest of a batch from the stream.
  max_ack_pending: 1,
  metadata: {
    [SUBSCRIPTION_UID]: randomBytes(8).toString('hex'),
    [SNAPSHOT_END]: String(terms.snapshotEnd),
    ...(terms.lapsed && { [SUBSCRIPTION_LAPSED]: 'true' }),
  },
});

export async function consumersOf(bus: Bus, { name }: StreamDefinition): Promise<ConsumerInfo[]> {
  const all: ConsumerInfo[] = [];
  for await (const info of bus.manager.consumers.list(name)) all.push(info);
  return all;
}
