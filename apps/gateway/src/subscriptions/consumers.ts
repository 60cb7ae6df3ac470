import {
  fromServiceToken,
  fromToken,
  healthSubject,
  namespaceOfSubscription,
  streams,
  subscriptionConsumer,
} from '@muster/contracts';
import { compareText, formatDuration, formatTime, MusterError, parseDuration } from '@muster/contracts/core';
import type { Bus } from '@muster/platform/nats';
import { consumersOf, subscriptionConfig } from '@muster/platform/store';
import type { SubscriptionInfo } from '@muster/sdk/client/types';
import { JetStreamApiCodes, JetStreamApiError, type ConsumerInfo } from '@nats-io/jetstream';
import { millis, nanos } from '@nats-io/transport-node';
import { askStore } from '../ask-store.ts';
import type { ProgressRecords } from './progress.ts';

export const STREAM = streams.health.name;
const DEFAULT_ACK_WAIT = '30s';

/** The namespace is empty for a subscription to all. */
export type SubscriptionName = Readonly<{ namespace: string; name: string }>;

export type SubscriptionSpec = Readonly<{ service?: string; workload?: string; since?: Date; ackWait?: string }>;

const titleOf = ({ namespace, name }: SubscriptionName): string =>
  namespace === '' ? `subscription ${name} to all namespaces` : `subscription ${namespace}/${name}`;

export function present(info: ConsumerInfo): SubscriptionInfo {
  const { name: consumer, config, created, num_pending, num_ack_pending } = info;
  const namespace = namespaceOfSubscription(consumer) ?? '';
  const tokens = (config.filter_subject ?? '').split('.').slice(4);
  const [service = '', workload = ''] = tokens.map((token) => (token === '*' ? '' : token));
  return {
    namespace,
    name: consumer.slice(subscriptionConsumer(namespace, '').length),
    service: fromServiceToken(service),
    workload: fromToken(workload),
    ackWait: formatDuration(millis(config.ack_wait ?? 0)),
    pending: num_pending + num_ack_pending,
    created: formatTime(Date.parse(created)),
    consumer,
  };
}

/** Durable subscriptions. Each is a JetStream consumer, which holds its settings and its place. */
export class Consumers {
  constructor(
    private readonly bus: Bus,
    private readonly records: ProgressRecords,
    private readonly most: number,
  ) {}

  async list(isWanted: (subscription: SubscriptionName) => boolean): Promise<SubscriptionInfo[]> {
    return (await askStore(this.bus, consumersOf(this.bus, streams.health)))
      .filter(({ name }) => namespaceOfSubscription(name) !== undefined)
      .map(present)
      .filter(isWanted)
      .sort((a, b) => compareText(a.namespace, b.namespace) || compareText(a.name, b.name));
  }

  async get(subscription: SubscriptionName): Promise<ConsumerInfo> {
    const info = await this.#find(subscription);
    if (info) return info;
    const cause = 'it was never made, or deleted, or lost with the store';
    const cure = 'an operator makes one with "muster subscription create"';
    throw new MusterError('not-found', `there is no ${titleOf(subscription)}: ${cause}; ${cure}`);
  }

  /** Of one that exists, only `ackWait` can change, and it keeps its place whatever `since` says. */
  async put(subscription: SubscriptionName, spec: SubscriptionSpec): Promise<{ info: ConsumerInfo; isNew: boolean }> {
    const { service = '*', workload = '*', since, ackWait } = spec;
    const filter = healthSubject(subscription.namespace || '*', service, workload);
    const ackWaitMs = Math.round(parseDuration(ackWait ?? DEFAULT_ACK_WAIT));
    const ack_wait = nanos(ackWaitMs);
    const { consumers } = this.bus.manager;

    let info = await this.#find(subscription);
    if (!info) {
      const { state } = await askStore(this.bus, this.bus.manager.streams.info(STREAM));
      // The count includes the services' watches.
      if (state.consumer_count >= this.most) await this.#requireCapacity(subscription);
      const snapshotEnd = since ? 0 : state.last_seq;
      const consumer = subscriptionConsumer(subscription.namespace, subscription.name);
      const config = subscriptionConfig({ consumer, filter, ackWaitMs, snapshotEnd, from: since });
      const creation = consumers.add(STREAM, config);
      try {
        return { info: await askStore(this.bus, creation), isNew: true };
      } catch (error) {
        // Workers that start together all try to make it.
        info = await this.#find(subscription);
        if (!info) throw error;
      }
    }
    if (info.config.filter_subject !== filter) {
      const stored = present(info);
      const follows = `${stored.workload || 'every workload'} of ${stored.service || 'every service'}`;
      const cure = 'ask for the same, choose another name, or delete it first';
      throw new MusterError('conflict', `the ${titleOf(subscription)} exists, and follows ${follows}; ${cure}`);
    }
    if (ackWait === undefined || ack_wait === info.config.ack_wait) return { info, isNew: false };
    return { info: await askStore(this.bus, consumers.update(STREAM, info.name, { ack_wait })), isNew: false };
  }

  async delete(subscription: SubscriptionName): Promise<void> {
    const { name } = await this.get(subscription);
    await askStore(this.bus, this.bus.manager.consumers.delete(STREAM, name).catch(ignoreAbsence));
    await this.records.delete(name);
  }

  async #requireCapacity({ namespace, name }: SubscriptionName): Promise<void> {
    // Another worker may have made this very one just now.
    const others = await this.list((other) => other.namespace !== namespace || other.name !== name);
    if (others.length < this.most) return;
    const cure = "delete one, or raise the gateway's --max-subscriptions";
    throw new MusterError('conflict', `there are ${this.most} durable subscriptions, which is the limit; ${cure}`);
  }

  #find({ namespace, name }: SubscriptionName): Promise<ConsumerInfo | undefined> {
    const request = this.bus.manager.consumers.info(STREAM, subscriptionConsumer(namespace, name));
    return askStore(this.bus, request.catch(ignoreAbsence));
  }
}

function ignoreAbsence(error: unknown): undefined {
  if (error instanceof JetStreamApiError && error.code === JetStreamApiCodes.ConsumerNotFound) return undefined;
  throw error;
}
