import { HealthEvent, Workload } from '@muster/contracts';
import { describe, expect, it } from 'vitest';
import { mergePatch } from './merge-patch.ts';
import { bodyOf, planEntry, remembers } from './plan.ts';
import { AUTO_GROUP, CONNECTED_AT, CONTROLLER, DISCONNECTED_AT, HEALTH_CHECKS, SESSION } from './types.ts';
import { disagreementOn, toBorrow } from './verdicts.ts';

const NOW = Date.parse('2026-01-05T10:00:00Z');
const at = (offset) => new Date(NOW + offset).toISOString();
const OTHER = { type: 'Other', status: 'True' };
const HEALTHY = { type: 'Healthy', status: 'True', reason: 'Muster' };
const ours = { [CONTROLLER]: 'muster', [SESSION]: 'e1/7' };
const entryWith = (annotations = {}, conditions = [HEALTHY, OTHER]) => ({
  metadata: { annotations: { [HEALTH_CHECKS]: 'true', ...annotations } },
  spec: { address: '192.0.2.10' },
  status: { conditions },
});
const eventWith = (connected, ready = {}, more = {}) =>
  HealthEvent.create({
    conditions: [
      { type: 'Connected', status: 'True', since: at(0), ...connected },
      { type: 'Ready', status: 'True', ...ready },
    ],
    ...more,
  });
const attached = (spec = {}) =>
  Workload.create({
    spec: { checks: [{ name: 'ready' }], ...spec },
    status: { agent: 'vm', session: { epoch: 'e1', number: 7 } },
  });
const plan = (facts, now = NOW) =>
  planEntry({ entry: entryWith(ours), workload: attached(), event: eventWith({}), epoch: 'e1', ...facts }, now);
const lost = eventWith({ status: 'False', reason: 'LeaseExpired', message: 'its lease ran out' });
const failing = eventWith({}, { status: 'False', message: 'ready: HTTP 503' });

describe('a connected entry', () => {
  it('is left as it is at rest', () => {
    expect(plan({})).toEqual({ body: bodyOf(entryWith(ours)) });
  });

  it.each([
    { name: 'an earlier session', annotations: { [SESSION]: 'e1/3', [DISCONNECTED_AT]: at(-5) } },
    { name: 'istiod', annotations: { [CONTROLLER]: 'istiod-1', [CONNECTED_AT]: at(-5) } },
    { name: 'an earlier release', annotations: { [CONNECTED_AT]: at(-5) } },
  ])('keeps no time from $name that istiod would clean it up by', ({ annotations }) => {
    const { body } = plan({ entry: entryWith({ ...ours, ...annotations }) });
    expect(body.metadata.annotations).toEqual({ [HEALTH_CHECKS]: 'true', ...ours });
  });

  it('has its condition replaced in place', () => {
    const times = { lastProbeTime: at(0), lastTransitionTime: at(0) };
    const healthy = { ...HEALTHY, status: 'False', message: 'ready: HTTP 503', ...times };
    expect(plan({ event: failing }).conditions).toEqual([healthy, OTHER]);
  });

  it('keeps its condition until the checks have a result', () => {
    expect(plan({ event: eventWith({}, { status: 'False', reason: 'CheckPending' }) }).conditions).toBeUndefined();
  });

  it('is unhealthy during a maintenance', () => {
    const event = eventWith({}, {}, { state: 'maintenance', reason: 'maintenance disk' });
    expect(plan({ event }).conditions[0]).toMatchObject({ status: 'False', message: 'maintenance disk' });
  });

  it('is untouched without the annotation for health checks', () => {
    expect(plan({ entry: entryWith({ [HEALTH_CHECKS]: undefined }) })).toEqual({});
  });
});

describe('a health-gated entry that Muster has no check for', () => {
  const workload = attached({ checks: [] });
  const theirs = (status) => [{ type: 'Healthy', status }];
  const maintenance = eventWith({}, {}, { state: 'maintenance' });
  const added = (role) => {
    const event = eventWith({});
    return { ...event, conditions: [...event.conditions, { type: 'check/app', status: 'True', added: { role } }] };
  };

  it.each([
    { name: 'gets no condition', stored: [], want: [] },
    { name: "keeps another's False", stored: theirs('False'), want: ['False'] },
    { name: "keeps another's True", stored: theirs('True'), want: ['True'] },
    { name: "loses Muster's earlier True", stored: [HEALTHY], want: [] },
    { name: 'is False in a maintenance', stored: theirs('True'), event: maintenance, want: ['False'] },
    { name: 'is not made True by an advisory check', stored: [], event: added('advisory'), want: [] },
    { name: 'is made True by an added readiness check', stored: [], event: added('readiness'), want: ['True'] },
  ])('$name', ({ stored, event = eventWith({}), want }) => {
    const { conditions = stored } = plan({ workload, event, entry: entryWith(ours, stored) });
    expect(conditions.map(({ status }) => status)).toEqual(want);
  });

  it('stays with an istiod that gets reports for it', () => {
    const entry = entryWith({ [CONTROLLER]: 'istiod-1', [CONNECTED_AT]: at(0) });
    expect(plan({ workload, entry })).toEqual({ lacksCheck: true });
  });

  it.each([
    { whose: "another's", stored: theirs('False'), want: 'true' },
    { whose: "Muster's", stored: [HEALTHY], want: undefined },
  ])('has the gate $want if it is automatic and the verdict $whose', ({ stored, want }) => {
    const { body } = plan({ workload, group: { metadata: { name: 'web' } }, entry: entryWith(ours, stored) });
    expect(body.metadata.annotations[HEALTH_CHECKS]).toBe(want);
  });
});

describe('the entry of a lost agent', () => {
  const disconnected = { [HEALTH_CHECKS]: 'true', ...ours, [CONNECTED_AT]: undefined, [DISCONNECTED_AT]: at(0) };
  const body = bodyOf(entryWith(disconnected));
  const automatic = entryWith({ ...ours, [AUTO_GROUP]: 'web' });

  it.each([
    { name: 'keeps its condition during the grace period', after: 9999, want: { body, wakeAt: NOW + 10_000 } },
    { name: 'then loses only that, though the workload stays', after: 10_000, want: { body, conditions: [OTHER] } },
    { name: 'is then deleted if automatic', facts: { entry: automatic }, after: 10_000, want: { isDeleted: true } },
    {
      name: "waits for its workload's cleanupAfter",
      facts: { workload: attached({ cleanupAfter: '1m' }) },
      after: 10_000,
      want: { body, wakeAt: NOW + 60_000 },
    },
    {
      name: 'is deleted with its workload',
      facts: { entry: automatic, workload: undefined },
      want: { isDeleted: true },
    },
    { name: 'is not made anew', facts: { entry: undefined }, want: {} },
    { name: 'is left to another controller', facts: { entry: entryWith({ [CONTROLLER]: 'istiod-1' }) }, want: {} },
    { name: 'is left alone if it has no controller', facts: { entry: entryWith() }, want: {} },
    { name: 'stays while the store is doubted', facts: { entry: automatic, isHeld: true }, want: {} },
    {
      name: 'stays while many agents are silent',
      facts: { event: eventWith({ status: 'False', reason: 'MassSilence' }) },
      want: {},
    },
  ])('$name', ({ facts, after = 1e6, want }) => {
    expect(plan({ event: lost, ...facts }, NOW + after)).toEqual(want);
  });
});

it.each([
  { name: 'the deletion that followed the session', epoch: 'e1', sequence: 9, want: true },
  { name: 'no record', epoch: 'e1', sequence: 0, want: false },
  { name: 'only a record from before the session', epoch: 'e1', sequence: 6, want: false },
  { name: 'another epoch', epoch: 'e2', sequence: 9, want: false },
])('a store with $name remembers an entry: $want', ({ epoch, sequence, want }) => {
  expect(remembers(entryWith(ours), epoch, sequence)).toBe(want);
});

it.each([
  { name: 'a true condition', want: 'passing' },
  { name: 'any other status', entry: entryWith({}, [{ type: 'Healthy', status: 'Unknown' }]), want: 'failing' },
  { name: 'no condition', entry: entryWith({}, []) },
  { name: 'its own condition', entry: entryWith(ours) },
  { name: 'a condition that Istio ignores', reporting: 'advisory' },
  { name: 'a condition when it has an agent', agent: 'vm' },
])('from $name Muster borrows $want', ({ entry = entryWith(), reporting = 'required', agent, want }) => {
  expect(toBorrow(entry, Workload.create({ spec: { reporting }, status: { agent } }))?.status).toBe(want);
});

it.each([
  { event: eventWith({}), conditions: [HEALTHY], want: undefined },
  { event: failing, conditions: [], want: undefined },
  { event: eventWith({ status: 'Unknown' }), conditions: [HEALTHY], want: undefined },
  { event: eventWith({}), conditions: [], want: 'Muster finds it healthy, but its Healthy condition is absent' },
  {
    event: lost,
    conditions: [HEALTHY],
    want: 'Muster finds it unhealthy (its lease ran out), but its Healthy condition is True',
  },
])('reports the disagreement $want', ({ event, conditions, want }) => {
  expect(disagreementOn(entryWith({}, conditions), event)).toBe(want);
});

it('patches only what differs, and removes what is gone', () => {
  const patch = mergePatch(
    { a: { kept: 1, gone: 2 }, list: [1], same: {} },
    { a: { kept: 1, new: 3 }, list: [2], same: {} },
  );
  expect(patch).toEqual({ a: { gone: null, new: 3 }, list: [2] });
});
