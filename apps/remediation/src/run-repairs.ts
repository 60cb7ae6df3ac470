import { randomUUID } from 'node:crypto';
import { kinds, namesIn } from '@muster/contracts';
import { isActive } from '@muster/domain/remediation';
import type { Term } from '@muster/platform/election';
import { Deadlines, inSlices, WorkQueue } from '@muster/platform/runtime';
import { followDependencies } from './dependents.ts';
import { PassScheduler } from './pass-scheduler.ts';
import type { Ports } from './ports.ts';
import { BusStepExecutor } from './step-executor.ts';
import type { View } from './view.ts';

/** A pass may wait for a slow agent or webhook, which must hold up no other. */
const REPAIRS_AT_ONCE = 4096;
/** Each takes a slice of every turn of the event loop, and only one starts in a turn. */
const LOADS_AT_ONCE = 4;

/** Runs the passes on the store, the bus and the clock for as long as the term lasts. */
export function runRepairs(term: Term, view: View): void {
  const { scope, clock } = term;
  const msUntil = (at: number): number | undefined => (at === Infinity ? undefined : Math.max(0, at - clock.now()));
  const ports: Ports = {
    policies: view.policies,
    repairs: view.repairs,
    executor: new BusStepExecutor(term, view),
    now: clock.now,
    newUid: randomUUID,
    isLeading: () => term.isLeading(),
    brake: () => view.brake.get(),
    event: (key) => view.events.get(key),
    targetsOf: (policy) => view.targets.selectedBy(policy).flatMap((key) => view.events.get(key) ?? []),
    dependenciesOf: view.dependencies.of,
    repairsOf: (namespace, workload) => view.repairsOf(namespace, workload),
  };
  /** Namespaces whose policies are being taken in. Until all are, a policy's status would miss its overlaps. */
  const loading = new Set<string>();
  const policies = new WorkQueue(term, 'policies', async (key) =>
    loading.has(namesIn(key).namespace) ? undefined : msUntil(await scheduler.passPolicy(key)),
  );
  const repairs = new WorkQueue(
    term,
    'repairs',
    async (key) => msUntil(await scheduler.passRepair(key)),
    REPAIRS_AT_ONCE,
  );
  const onDue = (target: string): void => scheduler.onDue(...(target.split(' ') as [string, string]));
  const deadlines = new Deadlines(scope, onDue, clock.now);
  const scheduler: PassScheduler = new PassScheduler(ports, {
    policy: (key, delayMs) => (delayMs === 0 ? policies.add(key) : policies.addSoon(key, delayMs)),
    repair: (key) => repairs.add(key),
    target: (policyKey, uid, at) => deadlines.set(`${policyKey} ${uid}`, at),
  });

  const reviewPolicy = (key: string): void => {
    if (view.watched.isWhole(namesIn(key).namespace)) scheduler.onPolicy(key, view.policies.get(key));
  };
  const loads = new WorkQueue(
    term,
    'targets',
    async (namespace) => {
      const keys = [...view.policiesByNamespace.keys(namespace)];
      loading.add(namespace);
      try {
        await inSlices(scope, keys, reviewPolicy);
      } finally {
        loading.delete(namespace);
      }
      policies.addInSlices(view.policiesByNamespace.keys(namespace));
    },
    LOADS_AT_ONCE,
    () => Infinity,
  );
  view.watched.completions.on(scope, (namespace) => loads.add(namespace));
  view.events.changes.on(scope, ({ previous, current }) => scheduler.onWorkload(previous, current));
  followDependencies(term, view, (event) => scheduler.onWorkload(event, event));
  view.policies.changes.on(scope, ({ key }) => reviewPolicy(key));
  view.repairs.changes.on(scope, ({ key, current }) => scheduler.onRepair(key, current));
  view.brake.changes.on(scope, () => scheduler.onBrake());
  loads.addInSlices(view.policiesByNamespace.terms());
  void inSlices(scope, view.repairs.values(), (repair) => {
    if (isActive(repair)) repairs.add(kinds.Remediation.keyOf(repair));
  });
}
