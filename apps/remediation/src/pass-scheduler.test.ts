import { HealthEvent, kinds, Remediation, RemediationPolicy } from '@muster/contracts';
import { plannerFor, TargetIndex } from '@muster/domain/remediation';
import { expect, it } from 'vitest';
import { PassScheduler } from './pass-scheduler.ts';

const TARGETS_EACH = 5;

/** So many policies with a few targets each, and one over them all. Each look at a workload or a policy is work. */
function fleetOf(apps) {
  const counter = { work: 0 };
  const counted = (object) => new Proxy(object, { get: (target, key) => (counter.work++, target[key]) });
  const policyOf = (name, matchLabels) =>
    counted(
      RemediationPolicy.create({
        metadata: { namespace: 'default', name, uid: name },
        spec: { selector: { matchLabels } },
      }),
    );
  const events = Array.from({ length: apps * TARGETS_EACH }, (_, i) => {
    const labels = { env: 'prod', app: `a${i % apps}` };
    return counted(
      HealthEvent.create({ namespace: 'default', workload: `w${i}`, uid: `${i}`, state: 'healthy', labels }),
    );
  });
  const narrow = Array.from({ length: apps }, (_, i) => policyOf(`a${i}`, { env: 'prod', app: `a${i}` }));
  return { counter, events, policies: [policyOf('all', { env: 'prod' }), ...narrow] };
}

function workOfService(apps) {
  const { counter, events, policies } = fleetOf(apps);
  const index = new TargetIndex((event) => event);
  for (const event of events) index.move(event.uid, undefined, event);
  const note = () => void counter.work++;
  const ports = { now: () => 0, targetsOf: (policy) => index.selectedBy(policy).map((uid) => events[uid]) };
  const scheduler = new PassScheduler(ports, { policy: note, repair: note, target: note });
  const ended = ({ workload, uid }) =>
    Remediation.create({
      metadata: { namespace: 'default', name: workload },
      spec: { policy: 'all', workload, workloadUid: uid },
      status: { outcome: 'recovered' },
    });

  for (const policy of policies) scheduler.onPolicy(kinds.RemediationPolicy.keyOf(policy), policy);
  for (const event of events) scheduler.onWorkload(event, event);
  for (const repair of events.map(ended)) scheduler.onRepair(kinds.Remediation.keyOf(repair), repair);
  for (const policy of policies) scheduler.onPolicy(kinds.RemediationPolicy.keyOf(policy), undefined);
  return counter.work + index.tried;
}

function workOfPlan(apps) {
  const { counter, events, policies } = fleetOf(apps);
  const plans = policies.map(plannerFor({ events, repairs: [], brake: undefined, now: 0 }));
  expect(plans.map(({ expected }) => expected)).toEqual([events.length, ...Array(apps).fill(TARGETS_EACH)]);
  return counter.work;
}

it.each([
  ['the service', workOfService],
  ['a plan', workOfPlan],
])('ten times the policies and ten times the workloads are ten times the work for %s', (_, workOf) => {
  expect(workOf(100) / workOf(10)).toBeLessThan(11);
});
