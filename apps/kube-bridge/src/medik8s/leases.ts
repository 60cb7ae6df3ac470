import type { Remediation } from '@muster/contracts';
import { hasCode, MINUTE, SECOND, tryParseDuration } from '@muster/contracts/core';
import { keyOf, type KubeApi, type KubeObject, type Name } from '@muster/platform/kube';

export const LEASES = { apiVersion: 'coordination.k8s.io/v1', group: 'coordination.k8s.io', plural: 'leases' };
const NAMESPACE = 'medik8s-leases';
const SINGLE_TEMPLATE_MS = 10 * MINUTE;
const MARGIN_MS = MINUTE;

export interface Lease extends KubeObject {
  readonly spec?: {
    readonly holderIdentity?: string;
    readonly leaseDurationSeconds?: number;
    readonly acquireTime?: string;
    readonly renewTime?: string;
  };
}

interface LeaseTerms {
  readonly durationMs: number;
  /** When the repair has had the Node for too long. */
  readonly giveUpAt: number;
}

export function leaseTermsOf({ spec, status }: Remediation): LeaseTerms {
  const timeout = tryParseDuration(spec.steps[status.steps.length - 1]?.timeout ?? '') ?? 0;
  const stepMs = timeout > 0 ? timeout : SINGLE_TEMPLATE_MS;
  return { durationMs: stepMs + MARGIN_MS, giveUpAt: Date.parse(status.steps.at(-1)?.started ?? '') + 3 * stepMs };
}

const placeOf = (node: string): Name => ({ namespace: NAMESPACE, name: `node-${node}` });
const microTime = (time: number): string => new Date(time).toISOString().replace('Z', '000Z');
export const expiryOf = ({ spec }: Lease): number =>
  (Date.parse(spec?.renewTime ?? '') || 0) + (spec?.leaseDurationSeconds ?? 0) * SECOND;

/** The leases by which medik8s' operators keep out of each other's way on a Node. */
export class NodeLeases {
  constructor(private readonly api: KubeApi) {}

  /** Takes or renews a Node's lease. It returns when to renew it, or why it cannot be had. */
  async hold(node: string, holder: string, durationMs: number): Promise<number | string> {
    const place = placeOf(node);
    const lease = await this.api.get<Lease>(LEASES, place);
    const now = this.api.context.clock.now();
    const { holderIdentity, acquireTime, leaseDurationSeconds } = lease?.spec ?? {};
    const isOwn = holderIdentity === holder;
    const seconds = Math.ceil(durationMs / SECOND);
    const expiry = lease ? expiryOf(lease) : 0;
    if (holderIdentity && !isOwn && now < expiry) return `${holderIdentity} holds the Lease ${keyOf(place)}`;
    if (isOwn && leaseDurationSeconds === seconds && now < expiry - MARGIN_MS) return expiry - MARGIN_MS;

    const spec = {
      holderIdentity: holder,
      leaseDurationSeconds: seconds,
      acquireTime: isOwn ? acquireTime : microTime(now),
      renewTime: microTime(now),
    };
    if (lease)
      await this.api.patch(LEASES, place, { metadata: { resourceVersion: lease.metadata.resourceVersion }, spec });
    else await this.#create({ metadata: place, spec });
    return now + durationMs - MARGIN_MS;
  }

  async release(node: string, holder: string): Promise<void> {
    const lease = await this.api.get<Lease>(LEASES, placeOf(node));
    if (lease?.spec?.holderIdentity === holder) await this.api.delete(LEASES, lease.metadata);
  }

  async #create(lease: { metadata: Name; spec: object }): Promise<void> {
    try {
      await this.api.create(LEASES, lease);
    } catch (error) {
      if (!hasCode(error, 'not-found')) throw error;
      await this.api.create({ apiVersion: 'v1', plural: 'namespaces' }, { metadata: { name: NAMESPACE } });
      await this.api.create(LEASES, lease);
    }
  }
}
