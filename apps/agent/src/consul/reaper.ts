import { MINUTE, SECOND } from '@muster/contracts/core';
import { logFailure, type Context } from '@muster/platform/runtime';
import { localChecks, localInstances, type LocalAgent } from './local.ts';
import type { Registry } from './registry.ts';
import type { Writes } from './writes.ts';

/** Consul's least. */
const SHORTEST_MS = MINUTE;
const EVERY_MS = 5 * SECOND;

/** Carries out `DeregisterCriticalServiceAfter`. As in Consul, a restart of the agent starts its time again. */
export function reapCriticalServices(
  { scope, clock, log }: Context,
  agent: LocalAgent,
  registry: Registry,
  writes: Writes,
): void {
  let criticalSince = new Map<string, number>();
  scope.every(EVERY_MS, () => {
    const timed = registry.current.checks.filter(({ deregisterAfterMs }) => deregisterAfterMs !== undefined);
    // The checks of a workload that the control plane has yet to take are not run.
    const running =
      timed.length === 0 ? [] : localInstances(agent).filter(({ workload }) => agent.monitors.specOf(workload));
    const critical = running
      .flatMap((instance) => localChecks(agent, instance))
      .filter(({ Status }) => Status === 'critical');
    const now = clock.monotonic();
    criticalSince = new Map(critical.map(({ CheckID }) => [CheckID, criticalSince.get(CheckID) ?? now]));
    for (const { id, serviceId, deregisterAfterMs = Infinity } of timed) {
      if (serviceId === undefined || now - (criticalSince.get(id) ?? now) < Math.max(deregisterAfterMs, SHORTEST_MS))
        continue;
      log.info({ service: serviceId, check: id }, 'deregistering a service that has been critical for too long');
      writes
        .deregisterService(serviceId)
        .catch((error: unknown) => logFailure(log, error, 'cannot deregister a service'));
    }
  });
}
