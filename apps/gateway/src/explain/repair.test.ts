import { HealthEvent, Remediation, RemediationPolicy } from '@muster/contracts';
import { expect, it } from 'vitest';
import { explainRepair } from './repair.ts';

const now = Date.parse('2026-01-05T10:01:00Z');
const deadSince = (time) => ({
  state: 'dead',
  conditions: [{ type: 'Live', status: 'False', since: `2026-01-05T${time}.000Z` }],
});
const dead = deadSince('10:00:00');
const steps = [{ agent: { action: 'restart' } }, { webhook: { name: 'replace' } }];
const eventOf = (workload, more) =>
  HealthEvent.create({ namespace: 'shop', workload, uid: workload, labels: { app: 'web' }, state: 'healthy', ...more });
const repairOf = (name, status) =>
  Remediation.create({
    metadata: { namespace: 'shop', name },
    spec: { policy: 'other', workload: 'web-1', workloadUid: 'web-1', steps },
    status,
  });

function explain({ event = {}, spec = {}, status = {}, repairs = [], brake = undefined }) {
  const policy = RemediationPolicy.create({
    metadata: { namespace: 'shop', name: 'web', generation: 2 },
    spec: {
      selector: { matchLabels: { app: 'web' } },
      unhealthyConditions: [{ type: 'Live', status: 'False', timeout: '30s' }],
      steps,
      ...spec,
    },
    status: { observedGeneration: 2, expected: 2, currentHealthy: 1, ...status },
  });
  return explainRepair({ event: eventOf('web-1', event), policies: [policy], repairs, brake, now });
}

const BLOCKED = 'is due for repair, but none can start';

it.each([
  { name: 'a healthy workload', summary: 'needs no repair' },
  { name: 'one that no rule matches', event: { state: 'unknown' }, summary: 'is not due for repair' },
  { name: 'no policy', event: { ...dead, labels: {} }, summary: 'gets no repair', reasons: ['NoPolicy'] },
  { name: 'no health yet', event: { uid: '' }, summary: 'gets no repair', reasons: ['NotJudged'] },
  {
    name: 'maintenance',
    event: { ...dead, state: 'maintenance' },
    summary: 'gets no repair',
    reasons: ['Maintenance'],
  },
  { name: 'a timeout that still runs', event: deadSince('10:00:45'), summary: 'is not due for repair yet' },
  { name: 'a repair that is due', event: dead, summary: 'is about to be repaired' },
  { name: 'the brake', event: dead, brake: { paused: true }, summary: BLOCKED, reasons: ['RepairsPaused'] },
  {
    name: "another's repair in the only slot",
    event: dead,
    status: { cases: [{ workload: 'web-2', uid: 'web-2', attempts: 1 }] },
    summary: BLOCKED,
    reasons: ['InFlightLimit'],
  },
  {
    name: 'attempts that are used up',
    event: dead,
    status: { cases: [{ workload: 'web-1', uid: 'web-1', attempts: 3, ended: '2026-01-05T10:00:10.000Z' }] },
    summary: BLOCKED,
    reasons: ['AttemptsExhausted'],
  },
  { name: 'a dry run', event: dead, spec: { dryRun: true }, summary: BLOCKED, reasons: ['DryRun'] },
  {
    name: 'a dry run that has left its record',
    event: dead,
    spec: { dryRun: true },
    status: { cases: [{ workload: 'web-1', uid: 'web-1', dryRun: true, ended: '2026-01-05T10:00:30.000Z' }] },
    summary: BLOCKED,
    reasons: ['DryRun'],
  },
  {
    name: 'a late service',
    event: dead,
    status: { observedGeneration: 1 },
    summary: BLOCKED,
    reasons: ['NotObserved'],
  },
  {
    name: 'a policy in doubt',
    event: dead,
    status: { conditions: [{ type: 'InDoubt', status: 'True' }] },
    summary: BLOCKED,
    reasons: ['InDoubt'],
  },
])('explains $name', ({ summary, reasons = [], ...facts }) => {
  const explanation = explain(facts);
  const causes = [explanation, ...explanation.policies].flatMap((part) => part.causes);
  expect([explanation.summary, causes.map(({ reason }) => reason)]).toEqual([summary, reasons]);
});

it('gives the numbers of a shut budget, and the time at which a timeout ends', () => {
  const status = { currentHealthy: 0, pending: 1, unhealthy: 1 };
  expect(explain({ event: deadSince('10:00:45'), status, spec: { maxUnhealthy: '50%' } }).policies).toMatchObject([
    {
      dueAt: '2026-01-05T10:01:15.000Z',
      expected: 2,
      currentHealthy: 0,
      budget: expect.stringMatching(/^2 of 2 targets .* allows at most 1$/),
      causes: [{ reason: 'TooManyUnhealthy' }],
    },
  ]);
});

it("passes on the service's advice", () => {
  const conditions = [{ type: 'UnusedRules', status: 'True', message: 'no target has a check' }];
  expect(explain({ status: { conditions } }).policies[0].warnings).toEqual(['no target has a check']);
});

it("names another policy's active repair with its step, and the last that ended", () => {
  const repairs = [
    repairOf('web-1-2', { outcome: 'failed', ended: '2026-01-05T09:30:00.000Z' }),
    repairOf('web-1-1', { outcome: 'recovered', ended: '2026-01-05T09:00:00.000Z' }),
    repairOf('web-1-3', { steps: [{ state: 'failed' }, { state: 'accepted' }] }),
  ];
  expect(explain({ event: dead, repairs })).toMatchObject({
    summary: 'is being repaired',
    active: { name: 'web-1-3', policy: 'other', step: '2 of 2, webhook replace' },
    latest: { name: 'web-1-2', outcome: 'failed' },
    policies: [{ remediate: false }],
  });
});
