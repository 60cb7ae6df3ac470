import { segment, type Transport } from './transport.ts';
import type { ObjectName, RefusedEventInfo } from './types.ts';

const pathOf = ({ namespace, name }: ObjectName, last: string): string =>
  `/v1/namespaces/${segment(namespace)}/webhooks/${segment(name)}/${last}`;

/** What an admin can do about a Webhook's delivery. */
export class Webhooks {
  constructor(private readonly transport: Transport) {}

  /** The events that are set aside, oldest first. */
  async refused(webhook: ObjectName): Promise<RefusedEventInfo[]> {
    return this.transport.items({ path: pathOf(webhook, 'refused') });
  }

  /** Gives how many events, or with `enable` Webhooks, that applied to. Without `event`, it is for all. */
  async order(verb: 'resend' | 'discard' | 'enable', webhook: ObjectName, event?: string): Promise<number> {
    const answer = await this.transport.send({ method: 'POST', path: pathOf(webhook, verb), query: { event } });
    return this.transport.bodyOf<{ count: number }>(answer, 'count').count;
  }
}
