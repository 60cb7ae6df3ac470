import { expect, it } from 'vitest';
import { check, unexercised } from './checker.ts';

const write = (value, acknowledged = true) => ({ type: 'write', key: 'k', value, acknowledged });
const read = (value) => ({ type: 'read', values: value === null ? {} : { k: value } });
const event = (revision, { state = 'healthy', workload = 'w', gap = false, isDurable = false, at = 0 } = {}) => ({
  ...{ type: 'event', subscriber: 's', isDurable, at },
  event: {
    namespace: 'default',
    workload,
    uid: workload,
    revision,
    state,
    previousState: revision > 1 ? 'healthy' : '',
    gap,
    time: new Date(at).toISOString(),
  },
});
const down = (cause, at) => ({ type: 'down', cause, workloads: ['w'], at });
const up = (cause, at) => ({ ...down(cause, at), type: 'up' });
const step = (by, id, at) => ({ type: 'step', by, id, workload: 'w', at });
const fault = { type: 'fault', kind: 'freeze-nats', target: 'x' };
const policy = { type: 'policy', name: 'p', targets: ['a', 'b'], maxUnhealthy: 1, maxInFlight: 1 };
const repair = (uid, started, ended) => ({ type: 'repair', uid, policy: 'p', started, ended });
const dead = (workload, at) => event(1, { workload, state: 'dead', at });
const settled = (at, differences = []) => ({ type: 'settled', healedAt: 0, at, differences });
const reset = { type: 'reset', subscriber: 's' };
const lost = (at) => ({ type: 'store-lost', at });

const brokenIn = (facts) => check(facts.map((fact) => ({ at: 0, ...fact }))).map(({ promise }) => promise);

it.each([
  {
    promise: 'no acknowledged write is lost',
    bad: {
      'a write that is gone': [write('1'), read(null)],
      'an older value': [write('1'), write('2'), read('1')],
      'a deletion that is undone': [write('1'), write(null), read('1')],
      'a value that goes after it was read': [write('1'), read('1'), read(null)],
    },
    good: {
      'a write that timed out and is not there': [write('1'), write('2', false), read('1')],
      'a write that timed out and is there': [write('1'), write('2', false), read('2')],
      'a destroyed store': [write('1'), lost(0), read(null)],
    },
  },
  {
    promise: 'revisions have no unflagged gap or reordering',
    bad: {
      'a gap': [event(1), event(3)],
      'a step back, though flagged': [event(2), event(1, { gap: true })],
      'a repeat in a watch': [event(1), event(1)],
    },
    good: {
      'a flagged gap': [event(1), event(3, { gap: true })],
      'a repeat for a durable subscriber': [event(1, { isDurable: true }), event(1, { isDurable: true })],
      'a new snapshot': [event(1), lost(0), reset, event(7)],
    },
  },
  {
    promise: 'every subscriber keeps its place',
    bad: {
      'a new snapshot after a fault': [event(1), fault, reset],
      'one long after a lost store': [event(1), lost(0), settled(1), reset],
    },
    good: { 'the first snapshot': [reset, reset, event(1)], 'a lost store': [event(1), lost(0), reset, reset] },
  },
  {
    promise: 'no live, reachable workload is deleted or repaired',
    bad: {
      'a deletion': [event(2, { state: 'removed' })],
      'the deletion of one that is only broken': [down('broken', 0), event(2, { state: 'removed', at: 1 })],
      'a repair': [step('webhook', 'a', 0)],
      'a repair long after its return': [down('broken', 0), up('broken', 1000), step('action', 'a', 9001)],
    },
    good: {
      'the deletion of one that is cut off': [down('unreachable', 0), event(2, { state: 'removed', at: 1 })],
      'a repair that was on its way': [down('broken', 0), up('broken', 1000), step('action', 'a', 9000)],
    },
  },
  {
    promise: 'no fault of Muster marks a live workload unknown',
    bad: {
      'a false alarm': [fault, event(2, { state: 'unknown' })],
      'one long after a lost store': [lost(0), settled(1), event(2, { state: 'unknown', at: 2 })],
    },
    good: {
      'a workload that has yet to report': [event(1, { state: 'unknown' })],
      'a lost store': [lost(0), event(2, { state: 'unknown' })],
    },
  },
  {
    promise: 'no budget or in-flight limit is exceeded',
    bad: {
      'two repairs at once': [policy, repair('x', 0, 5000), repair('y', 4999, null)],
      'a repair while the budget is shut': [policy, dead('a', 0), dead('b', 0), repair('x', 1000, null)],
    },
    good: {
      'one repair after another': [policy, repair('x', 0, null), repair('x', 0, 5000), repair('y', 5000, null)],
      'a repair that was lost with the store': [policy, repair('x', 0, null), lost(1), repair('y', 2, null)],
      'a repair decided just before it shut': [policy, dead('a', 0), dead('b', 1), repair('x', 1000, null)],
    },
  },
  {
    promise: 'no action runs twice',
    bad: { 'a second run': [down('broken', 0), step('action', 'a', 1), step('action', 'a', 2)] },
    good: { 'a second call of a webhook': [down('broken', 0), step('webhook', 'a', 1), step('webhook', 'a', 2)] },
  },
  {
    promise: 'no namespace is in two meshes',
    bad: { 'a shared member': [{ type: 'members', meshes: { a: ['x', 'y'], b: ['y'] } }] },
    good: { 'separate members': [{ type: 'members', meshes: { a: ['x'], b: ['y'] } }] },
  },
  {
    promise: 'every view equals the truth soon after healing',
    bad: { 'a lasting difference': [settled(1, ['w differs'])], 'a late agreement': [settled(15_001)] },
    good: { 'an agreement just in time': [settled(15_000)] },
  },
])('holds a history to: $promise', ({ promise, bad, good }) => {
  for (const [name, facts] of Object.entries(bad)) expect(brokenIn(facts), name).toEqual([promise]);
  for (const [name, facts] of Object.entries(good)) expect(brokenIn(facts), name).toEqual([]);
});

it('says what a history has not put to the test', () => {
  const idle = [write('1', false), step('webhook', 'a', 0), { type: 'members', meshes: { a: [] } }];
  expect(unexercised(idle)).toEqual(['writes', 'repairs', 'actions', 'meshes']);
  const busy = [write('1'), repair('x', 0, null), step('action', 'a', 0), { type: 'members', meshes: { a: ['x'] } }];
  expect(unexercised(busy)).toEqual([]);
});
