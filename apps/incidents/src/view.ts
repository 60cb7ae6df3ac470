import { coverage, healthEvents, kinds, serviceTotals, uptimes, type RemediationPolicy } from '@muster/contracts';
import { DependencyGraph, Fleet, isUnresolved, serviceKey } from '@muster/domain/incidents';
import type { Store } from '@muster/platform/store';

export type View = Readonly<ReturnType<typeof openView>>;

const ALL = '';

const isStuck = ({ status }: RemediationPolicy): boolean =>
  status.conditions.some(({ reason }) => reason === 'AttemptsExhausted' || reason === 'TooManyUnhealthy');

export function openView(store: Store) {
  const { scope } = store.bus.context;
  const events = store.table(healthEvents);
  const fleet = new Fleet();
  events.changes.on(scope, ({ previous, current, final }) => fleet.take(previous, current ?? final));
  events.clearing.on(scope, () => fleet.clear());

  const policies = store.table(kinds.ServicePolicy);
  let graph: DependencyGraph | undefined;
  policies.attach({
    move(_key, previous, current) {
      if (previous?.metadata.generation !== current?.metadata.generation) graph = undefined;
    },
    clear: () => (graph = undefined),
  });

  const incidents = store.table(kinds.Incident);
  const repairPolicies = store.table(kinds.RemediationPolicy);
  const repairs = store.table(kinds.Remediation);
  const unresolved = incidents.index((incident) => (isUnresolved(incident) ? [ALL] : []));
  const stuck = repairPolicies.index((policy) => (isStuck(policy) ? [ALL] : []));
  return {
    ...{ events, fleet, policies, incidents, repairPolicies, repairs },
    totals: store.table(serviceTotals),
    uptimes: store.table(uptimes),
    coverage: store.table(coverage),
    silences: store.table(kinds.Silence),
    graph: () => (graph ??= new DependencyGraph(policies.values())),
    unresolved: () => unresolved.values(ALL),
    stuckPolicies: () => stuck.values(ALL),
    /** By `serviceKey`, and by "NAMESPACE WORKLOAD". */
    repairsByTarget: repairs.index(({ metadata: { namespace }, spec }) => [
      serviceKey(namespace, spec.service),
      `${namespace} ${spec.workload}`,
    ]),
  };
}
