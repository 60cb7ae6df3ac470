import { expect, it } from 'vitest';
import { areClientsMoving, evaluateServers } from './servers.ts';

it.each([
  { name: 'was heard a moment ago', heardAgoMs: 2499, want: false },
  { name: 'has just gone silent', heardAgoMs: 2500, want: true },
  { name: 'has been silent for almost 30 s', heardAgoMs: 29_999, want: true },
  { name: 'stays down', heardAgoMs: 30_000, want: false },
  { name: "is unknown to the stream's new leader", heardAgoMs: undefined, want: true },
  { name: 'is unknown to it, and long silent', heardAgoMs: undefined, since: 70_000, want: false },
  { name: 'is back', heardAgoMs: 10, since: 99_000, want: false },
])('clients are moving from a server that $name: $want', ({ heardAgoMs, since, want }) => {
  const before = new Map(since === undefined ? [] : [['b', since]]);
  const followers = [
    { name: 'a', heardAgoMs: 5 },
    { name: 'b', heardAgoMs },
  ];
  expect(areClientsMoving(evaluateServers(followers, before, 100_000), 100_000)).toBe(want);
});
