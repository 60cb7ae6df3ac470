import { healthEvents, kinds, type Maintenance } from '@muster/contracts';
import { HOUR, MusterError, parseDuration } from '@muster/contracts/core';
import { endOf, evaluateDrain, isInForce, selectedAmong } from '@muster/domain/health';
import { durationWithin } from '@muster/domain/manifests';
import { findCondition, parseGoal, Progress } from '@muster/domain/model';
import { Emitter, inSlices } from '@muster/platform/runtime';
import { titleOf, type Store } from '@muster/platform/store';
import { filterQuery, matches, parsedBy, seenBy } from '../filters.ts';
import { route, type Route } from '../http/route.ts';
import type { HealthView } from '../views/health.ts';
import { OutputView } from '../views/outputs.ts';

const waitQuery = filterQuery.omit({ state: true, mesh: true }).extend({
  for: parsedBy(parseGoal).prefault('state=healthy').describe('state=STATES, routable=NUMBER or routable=all.'),
  timeout: durationWithin(0, HOUR).default('30s').describe('How long to wait, up to 1h.'),
});

export function waitingRoutes(store: Store, health: HealthView): Route[] {
  const { scope, clock } = store.bus.context;
  const maintenances = store.table(kinds.Maintenance);
  const outputs = new OutputView(store.bus);

  function waitingFor(maintenance: Maintenance): string[] {
    const { metadata, spec, status } = maintenance;
    if (clock.now() >= endOf(maintenance))
      throw new MusterError('conflict', `the Maintenance ${metadata.name} has ended; start it again`);
    if (!isInForce(maintenance, clock.now()))
      return [`its start: ${findCondition(status.conditions, 'Active')?.message ?? spec.from}`];
    const all = outputs.all();
    if (!all || !health.watch.synced) return ['the outputs to be heard from'];
    const filter = {
      namespace: metadata.namespace,
      service: spec.service || undefined,
      agent: spec.agent || undefined,
      labelSelector: spec.selector,
    };
    const named = spec.workloads.length > 0 ? spec.workloads : [undefined];
    const selected = selectedAmong(
      named.flatMap((workload) => health.list({ ...filter, workload }).now()),
      maintenance,
    );
    const sequence = selected.reduce(
      (latest, event) => Math.max(latest, health.table.sequenceOf(healthEvents.keyOf(event))),
      0,
    );
    return evaluateDrain({ selected, epoch: health.watch.epoch, sequence, outputs: all });
  }

  return [
    route('GET', '/v1/wait', {
      id: 'wait',
      mayBeStale: true,
      summary: 'Wait until the selected workloads have a state, or enough of them are routable',
      gives: { 200: { one: 'WaitResult' } },
      reach: 'filtered',
      query: waitQuery,
      handle: async ({ caller, query: { for: goal, timeout, ...query }, signal }) => {
        const filter = seenBy(caller, query);
        const [progress, changes, own] = [new Progress(goal), new Emitter(), scope.child()];
        const isMet = (): boolean => health.watch.loaded && progress.isMet;
        health.table.clearing.on(own, () => progress.clear());
        health.watch.changes.on(own, () => changes.emit());
        health.table.changes.on(own, ({ previous, current, final }) => {
          const event = current ?? final;
          if (!event || !(matches(filter, event) || (previous && matches(filter, previous)))) return;
          progress.take(event, matches(filter, event));
          changes.emit();
        });
        signal.addEventListener('abort', () => void own.end());
        await inSlices(own, [...health.list(filter).keys], (key) => {
          const event = health.table.get(key);
          if (event && matches(filter, event)) progress.take(event);
        });
        own.defer(clock.after(parseDuration(timeout), () => void own.end()));
        const met = !own.isOver() && (await changes.until(isMet, own.signal));
        void own.end();
        return { body: { met, message: progress.describe() } };
      },
    }),
    route('GET', '/v1/namespaces/{namespace}/maintenances/{name}/drain', {
      id: 'getDrain',
      summary:
        "Whether every output has taken a maintenance's workloads out, and the routers' connections to them have ended",
      gives: { 200: { one: 'Drain' } },
      handle: ({ path: { namespace, name } }) => {
        const maintenance = maintenances.get(kinds.Maintenance.key(namespace, name));
        if (!maintenance)
          throw new MusterError('not-found', `there is no ${titleOf(kinds.Maintenance, namespace, name)}`);
        const missing = waitingFor(maintenance);
        return { body: { drained: missing.length === 0, waitingFor: missing } };
      },
    }),
  ];
}
