import { LeaderLease } from '@muster/contracts';
import { expect, it } from 'vitest';
import { evaluateLeadership } from './staleness.ts';

const cutOff = { trouble: 'pods: refused', troubleSince: 'then' };

it.each([
  { name: 'in the midst of a takeover', silentMs: 4999 },
  { name: 'silent for longer', silentMs: 5000, want: /east is down, .* stale since 1970-01-01T00:00:01/ },
  { name: 'found long dead', ageMs: 5000, want: /is down/ },
  { name: 'handing over', lease: { holder: '' }, ageMs: 999 },
  { name: 'shut down', lease: { holder: '' }, ageMs: 1000, want: /has stopped/ },
  { name: 'reading its cluster', lease: cutOff, troubledMs: 4999 },
  { name: 'cut off', lease: cutOff, troubledMs: 5000, want: /is cut off \(pods: refused\), .* since then$/ },
  { name: 'cut off and then dead', lease: cutOff, silentMs: 5000, want: /is down, .* since then$/ },
])('a bridge that is $name', ({ lease, want, ...times }) => {
  const seen = {
    lease: LeaderLease.create({ holder: 'a', ...lease }),
    writtenAt: 1000,
    ageMs: 0,
    silentMs: 0,
    troubledMs: 0,
  };
  expect(evaluateLeadership('kube-bridge.east', { ...seen, ...times })?.message).toEqual(
    want && expect.stringMatching(want),
  );
});
