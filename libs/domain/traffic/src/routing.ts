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

/** A `fallback` gets traffic only while its service has no `routable` instance. */
export type TrafficRole = 'routable' | 'fallback' | 'idle';

function roleInMesh({ weight, routable, state, failOpen, lastReportedState }: HealthEvent): TrafficRole {
  if (weight === 0) return 'idle';
  if (routable) return 'routable';
  return state === 'unknown' && failOpen && isRoutableState(lastReportedState) ? 'fallback' : 'idle';
}

/** What the instance is to its service. */
export const trafficRoleOf = (instance: HealthEvent): TrafficRole =>
  instance.mesh === '' ? 'idle' : roleInMesh(instance);

/** Which of a service's instances get traffic. Leave out beforehand those that the output cannot reach. */
export function routeTraffic(instances: readonly HealthEvent[], { mesh, tag }: TrafficQuery): Traffic {
  const members = instances.filter(
    (instance) =>
      instance.mesh === mesh && instance.state !== 'removed' && (tag === undefined || instance.tags.includes(tag)),
  );
  const routable = members.filter((instance) => roleInMesh(instance) === 'routable');
  // A tag may name a role such as primary, which a silent instance may have lost to another.
  if (routable.length > 0 || tag !== undefined) return { members, chosen: routable, isFailingOpen: false };
  const chosen = members.filter((instance) => roleInMesh(instance) === 'fallback');
  return { members, chosen, isFailingOpen: chosen.length > 0 };
}

/** A dual-stack instance has two. */
export const addressesOf = ({ address, secondaryAddress }: HealthEvent): string[] =>
  secondaryAddress ? [address, secondaryAddress] : [address];
