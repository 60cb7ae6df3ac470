import { hasCode, isSameService, tryParseDuration } from '@muster/contracts/core';
import { notAGateway } from './failures.ts';
import { segment, type Request, type Transport } from './transport.ts';
import type { Delivery, SubscriptionInfo, SubscriptionName, SubscriptionSpec } from './types.ts';
import { SubscriptionWorker, type WorkOptions } from './worker.ts';

type Found = Readonly<{ info: SubscriptionInfo; isNew: boolean }>;

const collectionPath = (namespace: string | undefined): string =>
  namespace === undefined ? '/v1/subscriptions' : `/v1/namespaces/${segment(namespace)}/subscriptions`;

const pathOf = ({ namespace, name }: SubscriptionName): string => `${collectionPath(namespace)}/${segment(name)}`;

/** Durable subscriptions. */
export class Subscriptions {
  constructor(private readonly transport: Transport) {}

  /** Without a namespace, all that the caller may see. */
  async list(namespace?: string): Promise<SubscriptionInfo[]> {
    return this.transport.items({ path: collectionPath(namespace) });
  }

  /** Safe to repeat: one that exists keeps its place. */
  async create(subscription: SubscriptionName, spec: SubscriptionSpec): Promise<Found> {
    return this.#send({ method: 'PUT', path: pathOf(subscription), body: spec });
  }

  async delete(subscription: SubscriptionName): Promise<void> {
    const { status } = await this.transport.send({ method: 'DELETE', path: pathOf(subscription) });
    if (status !== 204) throw notAGateway(this.transport.url, `with HTTP ${status}`);
  }

  /** Creates it if need be. One that exists, and is all that `spec` asks for, takes no operator's rights. */
  async ensure(subscription: SubscriptionName, spec: SubscriptionSpec): Promise<SubscriptionInfo> {
    try {
      const { info } = await this.#send({ path: pathOf(subscription) });
      const { service = info.service, workload = info.workload, ackWait = info.ackWait } = spec;
      const isSameWait = tryParseDuration(ackWait) === tryParseDuration(info.ackWait);
      if (isSameService(service, info.service) && workload === info.workload && isSameWait) return info;
      const wanted = { service: service || undefined, workload: workload || undefined, ackWait };
      return (await this.create(subscription, wanted)).info;
    } catch (error) {
      if (!hasCode(error, 'not-found')) throw error;
      return (await this.create(subscription, spec)).info;
    }
  }

  /** Hands events to `handle`, one at a time, until the signal aborts or the subscription is gone. */
  work(info: SubscriptionInfo, handle: (delivery: Delivery) => unknown, options: WorkOptions = {}): Promise<void> {
    const path = pathOf({ namespace: info.namespace || undefined, name: info.name });
    return new SubscriptionWorker(this.transport, path, info.ackWait, options).run(handle);
  }

  async #send(request: Request): Promise<Found> {
    const answer = await this.transport.send(request);
    return {
      info: this.transport.bodyOf<SubscriptionInfo>(answer, 'consumer', 'subscription'),
      isNew: answer.status === 201,
    };
  }
}
