import type { HealthEvent } from '@muster/contracts';
import { routeTraffic } from './routing.ts';

/** A `fallback` gets traffic only while its service has no `routable` instance. */
export type TrafficRole = 'routable' | 'fallback' | 'idle';

/** What the instance is to its service, in its own mesh. */
export function trafficRoleOf(instance: HealthEvent): TrafficRole {
  const { chosen, isFailingOpen } = routeTraffic([instance], { mesh: instance.mesh });
  if (instance.mesh === '' || chosen.length === 0) return 'idle';
  return isFailingOpen ? 'fallback' : 'routable';
}

/** How many of a service's instances get traffic, kept up one change at a time. */
export class TrafficCount {
  readonly roles: Record<TrafficRole, number> = { routable: 0, fallback: 0, idle: 0 };

  get failingOpen(): boolean {
    return this.roles.routable === 0 && this.roles.fallback > 0;
  }

  get serving(): number {
    return this.failingOpen ? this.roles.fallback : this.roles.routable;
  }
}
