import type { HealthEvent } from '@muster/contracts';
import { isRoutableState } from '@muster/domain/model';

export interface TrafficQuery {
  /** NAMESPACE/NAME */
  readonly mesh: string;
  readonly tag?: string;
}

export interface Traffic {
  /** All that the query is about, whatever their health. */
  readonly members: readonly HealthEvent[];
  /** Those of them that get traffic, each in proportion to its weight. */
  readonly chosen: readonly HealthEvent[];
  readonly isFailingOpen: boolean;
}

/** Which of a service's instances get traffic. Leave out beforehand those that the output cannot reach. */
export function routeTraffic(instances: readonly HealthEvent[], { mesh, tag }: TrafficQuery): Traffic {
  const members = instances.filter(
    (instance) =>
      instance.mesh === mesh && instance.state !== 'removed' && (tag === undefined || instance.tags.includes(tag)),
  );
  const weighted = members.filter(({ weight }) => weight > 0);
  const routable = weighted.filter((instance) => instance.routable);
  // A tag may name a role such as primary, which a silent instance may have lost to another.
  if (routable.length > 0 || tag !== undefined) return { members, chosen: routable, isFailingOpen: false };
  const chosen = weighted.filter(
    ({ state, failOpen, lastReportedState }) => state === 'unknown' && failOpen && isRoutableState(lastReportedState),
  );
  return { members, chosen, isFailingOpen: chosen.length > 0 };
}

/** A dual-stack instance has two. */
export const addressesOf = ({ address, secondaryAddress }: HealthEvent): string[] =>
  secondaryAddress ? [address, secondaryAddress] : [address];
