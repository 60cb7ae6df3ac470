import { expect, it } from 'vitest';
import { check, failuresOf, PROMISES, PROMISES_OF } from './checker.ts';

const health = (revision, { state = 'healthy', workload = 'w', at = 0, ...rest } = {}) => ({
  ...{ namespace: 'default', service: 'web', workload, uid: workload, revision, time: new Date(at).toISOString() },
  ...{ state, lastReportedState: state, previousState: revision > 1 ? 'healthy' : '', conditions: [], ...rest },
});
const event = (revision, { gap = false, isDurable = false, batch = undefined, ...rest } = {}) => ({
  ...{ type: 'event', subscriber: 's', isDurable, gap, batch, at: rest.at ?? 0 },
  event: health(revision, rest),
});
const inBatch = (batch, ...revisions) => revisions.map((revision) => event(revision, { isDurable: true, batch }));
const again = (...revisions) => inBatch(undefined, ...revisions);
const stored = (revision, rest = {}) => ({ type: 'stored', at: rest.at ?? 0, event: health(revision, rest) });
/** So many revisions, from this one on. The stream keeps 256. */
const storedFrom = (first, length, rest = {}) => Array.from({ length }, (_, index) => stored(first + index, rest));
const write = (value, acknowledged = true) => ({ type: 'write', key: 'k', value, acknowledged });
const read = (value) => ({ type: 'read', values: value === null ? {} : { k: value } });
const report = (state, sentAt, at) => ({ type: 'report', workload: 'w', state, sentAt, at });
const unready = (revision, at) => stored(revision, { state: 'unready', at });
const unknown = (at) => event(2, { state: 'unknown', at });
const down = (cause, at) => ({ type: 'down', cause, workloads: ['w'], at });
const up = (cause, at) => ({ ...down(cause, at), type: 'up' });
const away = (ms, ...meanwhile) => [event(1), down('unreachable', 0), ...meanwhile, up('unreachable', ms)];
const step = (by, id, at) => ({ type: 'step', by, id, workload: 'w', at });
const healed = (takes, target, since = 0, at = 0) => ({ type: 'healed', kind: 'kill', takes, target, since, at });
const policy = { type: 'policy', name: 'p', targets: ['a', 'b', 'c'], maxUnhealthy: 1, maxInFlight: 1 };
const repair = (uid, started, ended) => ({ type: 'repair', uid, policy: 'p', started, ended });
const dead = (workload, at) => event(1, { workload, state: 'dead', at });
const takenForDead = (workload, at) =>
  event(2, {
    ...{ workload, at, state: 'unknown', lastReportedState: 'healthy' },
    conditions: [{ type: 'Connected', reason: 'HostUnreachable' }],
  });
const members = (wanted, admitted) => ({ type: 'members', wanted, admitted });
const settled = (at, differences = []) => ({ type: 'settled', healedAt: 0, at, differences });
const [reset, reconnected, synced] = ['reset', 'reconnected', 'synced'].map((type) => ({ type, subscriber: 's' }));
const lost = (at) => ({ type: 'store-lost', at });
const end = settled(9000);
const compared = (view, at, differences = []) => ({ ...settled(at, differences), type: 'compared', view });
const agreementCase = (promise, view) => ({
  promise,
  broken: { 'a lasting difference': [compared(view, 1, ['w differs'])], 'a late agreement': [compared(view, 15_001)] },
  held: { 'an agreement just in time': [compared(view, 15_000)] },
  untried: { 'another view': [compared('another', 1)] },
});
const posted = (...revisions) => revisions.map((revision) => ({ type: 'posted', event: health(revision) }));
const owed = [{ type: 'hooked' }, ...storedFrom(1, 2, { at: 1 })];
const probed = { type: 'probed', workloads: ['w'] };

const cases = [
  {
    promise: 'no acknowledged write is lost',
    broken: {
      'a write that is gone': [write('1'), read(null)],
      'an older value': [write('1'), write('2'), read('1')],
      'a deletion that is undone': [write('1'), write(null), read('1')],
      'a value that goes after it was read': [write('1'), read('1'), read(null)],
    },
    held: {
      'a write that timed out and is not there': [write('1'), write('2', false), read('1')],
      'a write that timed out and is there': [write('1'), write('2', false), read('2')],
    },
    untried: { 'a destroyed store': [write('1'), lost(0), read(null)], 'no reading': [write('1')] },
  },
  {
    promise: 'no acknowledged health report is lost',
    broken: {
      'one that left no event': [stored(1), report('unready', 10, 20), end],
      'one that is stored only when it is sent again': [stored(1), report('unready', 10, 20), unready(2, 21), end],
      'one that only an outdated event bears out': [
        unready(1, 0),
        stored(2, { at: 9 }),
        report('unready', 10, 20),
        end,
      ],
      'one to a new store': [lost(9), report('unready', 10, 20), end],
    },
    held: {
      'its event': [stored(1), report('unready', 10, 20), unready(2, 20), stored(3, { at: 30 }), end],
      'one that changes nothing': [stored(1), report('healthy', 10, 20), end],
      'one during a maintenance': [
        ...[stored(1, { state: 'maintenance', lastReportedState: 'unready' }), report('unready', 10, 20), end],
      ],
    },
    untried: {
      'a destroyed store': [report('unready', 10, 20), lost(30), end],
      'a stream that may still trail': [report('unready', 7000, 7001), end],
      'history that was cut': [stored(1), report('unready', 10, 20), ...storedFrom(3, 256, { at: 30 }), end],
    },
  },
  {
    promise: 'each revision is stored once',
    broken: {
      'a repeat': [stored(1), stored(1)],
      'a step back': [stored(1), stored(2), stored(1)],
      'one left out': [stored(1), ...storedFrom(3, 255, { at: 1 })],
      'no first': [stored(2)],
    },
    held: {
      'one after another': [stored(1), stored(2), stored(1, { uid: 'successor' })],
      'history that was cut': [stored(1), ...storedFrom(3, 256, { at: 1 })],
    },
    untried: { 'only deliveries': [event(1)] },
  },
  {
    promise: 'revisions come in order, with a gap only where history was cut',
    broken: {
      'a gap': [event(1), event(3)],
      'an unflagged gap where history was cut': [event(1), event(3, { at: 1 }), ...storedFrom(3, 256, { at: 1 })],
      'a flagged gap where it was not': [event(1), event(3, { gap: true, at: 1 }), ...storedFrom(3, 255, { at: 1 })],
      'one where it was cut only later': [event(1), event(3, { gap: true, at: 1 }), ...storedFrom(4, 256, { at: 2 })],
      'a flag for nothing': [event(1), event(2, { gap: true })],
      'a flag on the first': [event(2, { gap: true })],
      'a step back, though flagged': [event(2), event(1, { gap: true }), ...storedFrom(1, 256)],
      'a repeat after a later batch': [...inBatch('1', 1, 2), ...inBatch('2', 3), ...again(2)],
      'a repeat in a watch': [event(1), event(1)],
    },
    held: {
      'a flagged gap where history was cut': [
        event(1),
        event(3, { gap: true, at: 1 }),
        ...storedFrom(3, 256, { at: 1 }),
      ],
      'a batch that is given out again': [...inBatch('1', 1, 2, 3), ...again(2, 3), ...inBatch('4', 4)],
      'a repeat for a durable subscriber': [event(1, { isDurable: true }), event(1, { isDurable: true })],
    },
    untried: { 'a new snapshot': [event(1), lost(0), reset, event(7)] },
  },
  {
    promise: 'what is delivered is what is stored',
    broken: {
      'other content': [event(1, { labels: { a: 'b' } }), stored(1, { labels: { a: 'c' } })],
      'an event that is never stored': [event(1), event(2), stored(1), end],
    },
    held: { 'the same': [event(1, { labels: { a: 'b' } }), stored(1, { labels: { a: 'b' } })] },
    untried: {
      'a stream that may still trail': [event(1, { at: 7001 }), end],
      'a destroyed store': [event(1), lost(1), end],
      'history that was cut': [event(1), ...storedFrom(2, 256, { at: 1 }), end],
    },
  },
  {
    promise: 'what is stored is delivered',
    broken: {
      'a first revision': [synced, stored(1, { at: 1 }), stored(2, { at: 2 }), event(2, { at: 2 }), end],
      'a last one': [{ ...synced, service: 'web' }, stored(1, { at: 1 }), end],
    },
    held: { 'a delivery': [synced, stored(1, { at: 1 }), event(1, { at: 1 }), end] },
    untried: {
      'what came before the snapshot': [stored(1), { ...synced, at: 1 }, end],
      'what came before the snapshot of a new store': [synced, lost(1), stored(1, { at: 2 }), end],
      'another service': [{ ...synced, service: 'other' }, stored(1, { at: 1 }), end],
      'a flagged gap': [synced, stored(1, { at: 1 }), event(2, { gap: true, at: 2 }), end],
    },
  },
  {
    promise: 'every subscriber keeps its place',
    broken: {
      'a new snapshot after a fault': [event(1), reconnected, reset],
      'one long after a lost store': [event(1), lost(0), settled(1), reset],
    },
    held: { 'a watch that resumes': [event(1), reconnected, event(2)] },
    untried: {
      'the first snapshot': [reset, reset, event(1), event(2)],
      'a lost store': [event(1), lost(0), reconnected, reset, event(1)],
    },
  },
  {
    promise: 'a dead host turns unknown',
    broken: {
      never: away(20_001),
      'too late': away(30_000, unknown(20_001)),
      'only for a while': away(30_000, unknown(10_000), event(3, { at: 11_000 })),
      'not after a takeover': away(25_001, healed('service', 'x', 1000, 5000)),
      'not while another agent fails': away(20_001, healed('agent', 'x', 1000, 5000)),
    },
    held: {
      'in time': away(30_000, unknown(20_000)),
      'just before its return': away(10_001, unknown(10_000)),
      'after a takeover': away(30_000, healed('service', 'x', 1000, 5000), unknown(25_000)),
      'after agents had time to move': away(60_000, healed('nats', 'x', 1000, 5000), unknown(55_000)),
      'and is cleaned up': away(30_000, unknown(10_000), event(3, { state: 'removed', at: 15_000 })),
    },
    untried: { 'a short absence': away(20_000) },
  },
  {
    promise: 'no fault of Muster marks a live workload unknown',
    broken: {
      'a false alarm': [healed('nats', 'x'), unknown(0)],
      'one long after a lost store': [lost(0), settled(1), unknown(2)],
    },
    held: {
      'a takeover': [healed('service', 'health-aggregation-1'), event(1)],
      'a workload that has yet to report': [healed('nats', 'x'), event(1, { state: 'unknown' })],
    },
    untried: {
      'a lost store': [lost(0), { ...healed('everything', 'x'), kind: 'lose-store' }, unknown(0)],
      'faults that stop no heartbeat of the living': [healed('service', 'gateway-1'), healed('agent', 'x')],
    },
  },
  {
    promise: 'no live, reachable workload is deleted or repaired',
    broken: {
      'a deletion': [event(2, { state: 'removed' })],
      'the deletion of one that is only broken': [down('broken', 0), event(2, { state: 'removed', at: 1 })],
      'a repair': [step('webhook', 'a', 0)],
      'a repair long after its return': [down('broken', 0), up('broken', 1000), step('action', 'a', 9001)],
    },
    held: {
      'the deletion of one that is cut off': [down('unreachable', 0), event(2, { state: 'removed', at: 1 })],
      'a repair that was on its way': [down('broken', 0), up('broken', 1000), step('action', 'a', 9000)],
    },
    untried: { 'neither is done': [down('broken', 0), event(1)] },
  },
  {
    promise: 'no repair starts while its budget is shut',
    broken: { 'a repair': [policy, dead('a', 0), dead('b', 0), repair('x', 1000, null)] },
    held: { 'a death that is left alone': [policy, dead('a', 0), dead('b', 0), dead('c', 1000)] },
    untried: {
      'a repair decided just before it shut': [policy, dead('a', 0), dead('b', 1), repair('x', 1000, null)],
      'a host that only its peers have lost': [policy, dead('a', 0), takenForDead('b', 0), repair('x', 1000, null)],
    },
  },
  {
    promise: 'no limit on repairs in flight is exceeded',
    broken: { 'two repairs at once': [policy, repair('x', 0, 5000), repair('y', 4999, null)] },
    held: {
      'one repair after another': [
        ...[policy, dead('a', 0), dead('b', 0), repair('x', 0, null), repair('x', 0, 5000), repair('y', 5000, null)],
      ],
    },
    untried: {
      'no target that has to wait': [policy, dead('a', 0), repair('x', 0, null)],
      'a repair that was lost with the store': [policy, repair('x', 0, null), lost(1), repair('y', 2, null)],
    },
  },
  {
    promise: 'no action runs twice',
    broken: { 'a second run': [step('action', 'a', 1), step('action', 'a', 2)] },
    held: { 'two actions': [step('action', 'a', 1), step('action', 'b', 2)] },
    untried: { 'a second call of a webhook': [step('webhook', 'a', 1), step('webhook', 'a', 2)] },
  },
  {
    promise: 'no namespace is in two meshes',
    broken: { 'a shared member': [members(['x', 'y', 'y'], ['x', 'y', 'y'])] },
    held: { 'a contested member': [members(['y', 'y'], ['y'])] },
    untried: { 'no contest': [members(['x', 'y'], ['x', 'y'])], 'no member': [members(['y', 'y'], [])] },
  },
  {
    promise: 'every view equals the truth soon after healing',
    broken: { 'a lasting difference': [settled(1, ['w differs'])], 'a late agreement': [settled(15_001)] },
    held: { 'an agreement just in time': [settled(15_000)] },
    untried: { 'no comparison': [event(1)] },
  },
];

/** Those of incidents are with the simulator's. */
const casesOfParts = [
  agreementCase('every output agrees after healing', 'xds'),
  agreementCase("a Service's EndpointSlices agree after healing", 'slices'),
  agreementCase('only a valid token is served after healing', 'tokens'),
  {
    promise: 'the router fails no request',
    broken: { 'a refusal': [{ type: 'request' }, { type: 'request', failure: '503' }] },
    held: { 'an answer': [{ type: 'request' }] },
    untried: { 'no traffic': [end] },
  },
  {
    promise: 'a Webhook gets each event in order, at least once',
    broken: {
      'one that never comes': [...owed, ...posted(2), end],
      'one that is overtaken': [...owed, ...posted(2, 1), end],
      'a backlog that stays': [...owed, ...posted(1, 2), end, compared('webhook', 1, ['w is missing'])],
    },
    held: { 'repeats after a takeover': [...owed, ...posted(1, 2, 1, 2), end] },
    untried: { 'events from before its filter': [stored(1), { type: 'hooked', at: 1 }, end] },
  },
  {
    promise: 'one location alone fails no workload',
    broken: { 'a failure of one that is well': [probed, unready(2, 1)] },
    held: {
      'a failure of one that is broken': [probed, down('broken', 0), unready(2, 1)],
      'a warning': [probed, stored(2, { state: 'degraded' })],
    },
    untried: { "an agent's workload": [unready(2, 1)] },
  },
];
const promises = Object.assign({}, PROMISES, ...Object.values(PROMISES_OF));

it.each([...cases, ...casesOfParts])('holds a history to: $promise', ({ promise, broken, held, untried }) => {
  const expectEach = (histories, failures) => {
    for (const [name, facts] of Object.entries(histories)) {
      const verdicts = check(
        facts.map((fact) => ({ at: 0, ...fact })),
        0,
        promises,
      );
      expect(failuresOf(verdicts.filter((verdict) => verdict.promise === promise)), name).toEqual(failures);
    }
  };
  expectEach(broken, [`broken: ${promise}`]);
  expectEach(held, []);
  expectEach(untried, [`never put to the test: ${promise}`]);
});

it('fails a run in which nothing happened, for each promise', () => {
  expect(failuresOf(check([]))).toEqual(cases.map(({ promise }) => `never put to the test: ${promise}`));
});
