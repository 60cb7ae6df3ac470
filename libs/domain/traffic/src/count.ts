import type { TrafficRole } from './routing.ts';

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
