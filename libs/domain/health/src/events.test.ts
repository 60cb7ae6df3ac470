import { Maintenance, Workload } from '@muster/contracts';
import { findCondition } from '@muster/domain/model';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { evaluateOrphan, evaluateRemoved, evaluateWorkload } from './events.ts';

const session = { epoch: 'e', number: 1 };
const live = { state: 'live' };
const none = { state: 'none' };
const expired = { state: 'expired', session, held: false };
const checks = [
  { name: 'boot', role: 'startup' },
  { name: 'alive', role: 'liveness' },
  { name: 'ready', role: 'readiness' },
  { name: 'leader', role: 'readiness', setsTag: 'primary' },
];
const workloadOf = (spec = {}, status = {}) =>
  Workload.create({
    metadata: { namespace: 'default', name: 'a', uid: 'u' },
    spec: { service: 'web', checks, ...spec },
    status: { managedBy: 'manifest', agent: 'vm-1', session, ...status },
  });
const resultsOf = (results) => Object.entries(results).map(([name, status]) => ({ name, status, message: '' }));
const passing = { boot: 'passing', alive: 'passing', ready: 'passing' };
const add = (status, manager = 'lb', role = 'readiness') => ({
  editAdded: () => [{ name: 'extra', status, message: '', role, added: { manager, role, ttl: '' } }],
});

/** Evaluates one step after another, a second apart, and returns the last event. */
function play(...steps) {
  return steps.reduce((before, { spec, status, results, ...facts }, i) => {
    const base = { workload: workloadOf(spec, status), link: live, mesh: '', report: results && resultsOf(results) };
    return evaluateWorkload({ ...base, ...facts }, before, `t${i}`);
  }, undefined);
}
const statusOf = (event, type) => findCondition(event.conditions, type)?.status;

it.each([
  { name: 'all pass', results: passing, state: 'healthy', summary: 'True True True' },
  { name: 'a check warns', results: { ...passing, alive: 'warning' }, state: 'degraded', summary: 'True True True' },
  { name: 'readiness fails', results: { ...passing, ready: 'failing' }, state: 'unready', summary: 'True True False' },
  { name: 'readiness has no verdict', results: { boot: 'passing' }, state: 'starting', summary: 'True True False' },
  {
    name: 'liveness has no verdict',
    results: { ...passing, alive: 'pending' },
    state: 'healthy',
    summary: 'True True True',
  },
  { name: 'startup has not passed', results: { ready: 'failing' }, state: 'starting', summary: 'False True False' },
  { name: 'startup has used up its tries', results: { boot: 'failing' }, state: 'dead', summary: 'False False False' },
  {
    name: 'liveness fails',
    results: { ...passing, alive: 'failing', ready: 'failing' },
    state: 'dead',
    summary: 'True False False',
  },
  {
    name: 'a tag check fails',
    results: { ...passing, leader: 'failing' },
    state: 'healthy',
    summary: 'True True True',
  },
])('a workload is $state when $name', ({ results, state, summary }) => {
  const event = play({ results });
  expect(event).toMatchObject({ state, lastReportedState: state, routable: ['healthy', 'degraded'].includes(state) });
  expect(['Started', 'Live', 'Ready'].map((type) => statusOf(event, type)).join(' ')).toBe(summary);
});

it.each([
  ['failing', 'degraded'],
  ['warning', 'degraded'],
  ['pending', 'healthy'],
])('an advisory check that is %s leaves a workload %s, live, ready and routable', (status, state) => {
  const event = play({ results: passing, ...add(status, 'cron', 'advisory') });
  expect([event.state, event.routable, statusOf(event, 'Live'), statusOf(event, 'Ready')]).toEqual([
    state,
    true,
    'True',
    'True',
  ]);
});

const bare = { checks: [] };
const required = { checks: [], reporting: 'required' };
const advisory = { reporting: 'advisory' };
const maintenance = Maintenance.create({ metadata: { name: 'm' }, spec: { reason: 'kernel' } });

it.each([
  { name: 'needs no reports', steps: [{ spec: bare, link: none }], want: { state: 'healthy', routable: true } },
  { name: 'has no service', steps: [{ spec: { ...bare, service: '' } }], want: { state: 'healthy', routable: false } },
  { name: 'has checks and no agent', steps: [{ link: none }], want: { state: 'unknown', lastReportedState: '' } },
  { name: 'requires reports, before the first', steps: [{ spec: required }], want: { state: 'unknown' } },
  { name: 'requires reports, after the first', steps: [{ spec: required, results: {} }], want: { state: 'healthy' } },
  {
    name: "is reported on by its owner's check",
    steps: [{ spec: required, link: none, ...add('passing', 'manifest') }],
    want: { state: 'healthy' },
  },
  {
    name: "has only a stranger's check",
    steps: [{ spec: required, link: none, ...add('passing') }],
    want: { state: 'unknown' },
  },
  {
    name: 'has a failing added check',
    steps: [{ results: passing }, add('failing'), {}],
    want: { state: 'unready', reason: 'extra: failing' },
  },
  {
    name: 'has a failing added liveness check',
    steps: [{ spec: bare, ...add('failing', 'lb', 'liveness') }],
    want: { state: 'dead' },
  },
  {
    name: 'is advisory and fails',
    steps: [{ spec: advisory, results: { boot: 'failing' } }],
    want: { state: 'healthy' },
  },
  { name: 'is advisory and lost', steps: [{ spec: advisory, link: expired }], want: { state: 'healthy' } },
  {
    name: 'has lost its agent',
    steps: [{ results: passing }, { link: expired }],
    want: { state: 'unknown', previousState: 'healthy', lastReportedState: 'healthy', expiredSession: session },
  },
  {
    name: 'needs no reports and has lost its agent',
    steps: [{ spec: bare, link: expired }],
    want: { state: 'unknown' },
  },
  { name: 'was lost before any report', steps: [{}, { link: expired }], want: { lastReportedState: '' } },
  {
    name: 'was lost, and has a hello but no report',
    steps: [{ results: passing }, { link: expired }, {}],
    want: { state: 'unknown', revision: 2 },
  },
  {
    name: 'is back from a loss without results',
    steps: [{ results: passing }, { link: expired }, { results: {} }],
    want: { state: 'starting', expiredSession: undefined },
  },
  {
    name: 'was cleaned up',
    steps: [{ results: passing }, { link: expired }, { link: none }],
    want: { state: 'unknown', lastReportedState: '' },
  },
  {
    name: 'has an agent that restarted',
    steps: [{ results: passing }, {}, { results: {} }],
    want: { state: 'healthy', revision: 1 },
  },
  {
    name: 'has a result wiped',
    steps: [{ results: passing }, { results: { ready: 'pending' } }],
    want: { state: 'starting' },
  },
  {
    name: 'passes a tag check',
    steps: [{ spec: { tags: ['v2'] }, results: { leader: 'passing' } }],
    want: { tags: ['v2', 'primary'] },
  },
  {
    name: 'is lost and in maintenance',
    steps: [{ link: expired, maintenance }],
    want: { state: 'maintenance', reason: 'maintenance m: kernel' },
  },
])('judges a workload that $name', ({ steps, want }) => {
  expect(play(...steps)).toMatchObject(want);
});

describe('conditions', () => {
  it('keep their time while their status holds', () => {
    const event = play({ results: passing }, { results: { ready: 'failing' } }, { results: { alive: 'warning' } });
    const since = Object.fromEntries(event.conditions.map(({ type, since }) => [type, since]));
    expect(since).toMatchObject({ Connected: 't0', Live: 't0', Ready: 't1', 'check/ready': 't1', 'check/alive': 't0' });
  });

  it('say nothing of liveness once the agent is lost', () => {
    const event = play({ results: { ...passing, alive: 'failing' } }, { link: expired });
    expect([statusOf(event, 'Connected'), statusOf(event, 'Live')]).toEqual(['False', 'Unknown']);
  });

  it("lose the agent's results in a cleanup, and keep added checks", () => {
    const event = play({ results: passing, ...add('passing') }, { link: expired }, { link: none });
    expect(['Ready', 'check/ready', 'check/extra'].map((type) => statusOf(event, type))).toEqual([
      'Unknown',
      'Unknown',
      'True',
    ]);
  });

  it.each([
    { status: 'failing', want: { revision: 2, reason: 'boot: second' } },
    { status: 'passing', want: { revision: 1 } },
  ])('take new words for a $status result as $want', ({ status, want }) => {
    const say = (message) => ({ report: [{ name: 'boot', status, message }] });
    const event = play(say('first'), say('second'));
    expect(event).toMatchObject(want);
    expect(new Set(event.conditions.map(({ since }) => since)).size).toBe(1);
  });
});

it('takes a lost record for unknown, not for removed', () => {
  const orphan = evaluateOrphan(play({ results: passing }), 't1');
  expect(orphan).toMatchObject({ state: 'unknown', lastReportedState: 'healthy', revision: 2 });
  expect(evaluateOrphan(orphan, 't2')).toBe(orphan);
  expect(evaluateRemoved(orphan, 't2')).toMatchObject({ state: 'removed', previousState: 'unknown', revision: 3 });
});

it('settles after any history: evaluated again with no news, an event stays as it is', () => {
  const status = fc.constantFrom('passing', 'warning', 'failing', 'pending');
  const step = fc.record({
    spec: fc.constantFrom({}, bare, required, advisory),
    link: fc.constantFrom(live, live, none, expired, { ...expired, held: true }),
    maintenance: fc.constantFrom(undefined, undefined, maintenance),
    results: fc.option(fc.dictionary(fc.constantFrom(...checks.map(({ name }) => name)), status), { nil: undefined }),
    editAdded: fc.option(
      status.map((each) => add(each).editAdded),
      { nil: undefined },
    ),
  });
  fc.assert(
    fc.property(fc.array(step, { minLength: 1, maxLength: 8 }), (drawn) => {
      const steps = drawn.map((each) => (each.link === live ? each : { ...each, results: undefined }));
      const event = play(...steps);
      expect(play(...steps, { ...steps.at(-1), results: undefined, editAdded: undefined })).toEqual(event);
      expect(event.revision - (play(...steps.slice(0, -1))?.revision ?? 0)).toBeOneOf([0, 1]);
    }),
    { seed: 7, numRuns: 2000 },
  );
});
