import { HealthEvent, RemediationPolicy, RepairBrake, Workload } from '@muster/contracts';
import { expect, it } from 'vitest';
import { explainRelease } from './release.ts';

const since = '2026-01-05T10:00:00.000Z';
const conditions = [{ type: 'Connected', status: 'False', reason: 'MassSilence', since }];
const held = ['a', 'b'].map((uid) => HealthEvent.create({ workload: uid, uid, state: 'unknown', conditions }));
const lostFor = (timeout) => [{ type: 'Connected', status: 'False', timeout }];
const BY = 'repaired by the policy web (webhook replace)';

it.each([
  { name: 'no policy', managedBy: 'agent/vm', want: ['delete a,b: deleted after the default cleanupAfter'] },
  { name: 'declared ones', managedBy: 'manifest', want: ['none a,b: left unknown, as it is declared'] },
  { name: 'one slot', spec: {}, want: [`repair a: ${BY} at once`, `repair b: ${BY} in turn`] },
  {
    name: 'a long timeout',
    spec: { unhealthyConditions: lostFor('1h') },
    want: [`repair a,b: ${BY} once its timeout has passed`],
  },
  { name: 'a pause', spec: {}, paused: true, want: [`repair a,b: ${BY} once repairs are resumed`] },
  {
    name: 'a shut budget',
    spec: { maxUnhealthy: '1' },
    want: [expect.stringMatching(/^none a,b: .*\(2 unhealthy\).*allows at most 1$/)],
  },
  {
    name: 'a shut budget and a long timeout',
    spec: { maxUnhealthy: '1', unhealthyConditions: lostFor('1h') },
    want: [expect.stringMatching(/^none a,b: .*\(2 not yet timed out\)/)],
  },
  { name: 'a dry run', spec: { dryRun: true }, want: [expect.stringMatching(/^none a,b: .*dry run$/)] },
  { name: 'no rule', spec: { unhealthyConditions: [] }, want: [expect.stringMatching(/^none a,b: .*no rule/)] },
])('says what a release sets off with $name', ({ spec, managedBy, paused, want }) => {
  const policy = RemediationPolicy.create({
    metadata: { name: 'web' },
    spec: { unhealthyConditions: lostFor('1s'), steps: [{ webhook: { name: 'replace' } }], ...spec },
    status: { expected: 10, currentHealthy: 8, pending: 2 },
  });
  const effects = explainRelease({
    held,
    workloadOf: () => Workload.create({ status: { managedBy } }),
    policiesOf: () => (spec ? [policy] : []),
    repairsOf: () => [],
    brake: RepairBrake.create({ paused }),
    now: Date.parse(since) + 60_000,
  });
  expect(effects.map(({ action, workloads, message }) => `${action} ${workloads}: ${message}`)).toEqual(want);
});
