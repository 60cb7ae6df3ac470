import { evaluateLease, isMassSilence } from '@muster/domain/health';
import { Scope } from '@muster/platform/runtime';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { AgentLeases } from './leases.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

it.each([
  { name: 'heard just before half the lease', now: 5_999, want: { liveness: 'heard', wakeAt: 6_000 } },
  { name: 'silent from half the lease', now: 6_000, want: { liveness: 'silent', wakeAt: 11_000 } },
  { name: 'silent just before its end', now: 10_999, want: { liveness: 'silent', wakeAt: 11_000 } },
  { name: 'lost at its end', now: 11_000, want: { liveness: 'lost', wakeAt: 21_000 } },
  { name: 'no longer counted a lease later', now: 21_000, expiredAt: 11_000, want: {} },
])('an agent is $name', ({ now, expiredAt, want }) => {
  expect(evaluateLease({ heardAt: 1_000, leaseMs: 10_000, expiredAt }, now)).toEqual(want);
});

it.each([
  { silent: 2, all: 2, want: false },
  { silent: 3, all: 3, want: true },
  { silent: 3, all: 5, want: true },
  { silent: 3, all: 6, want: false },
])('$silent of $all agents are a mass silence: $want', ({ silent, all, want }) => {
  expect(isMassSilence(silent, all)).toBe(want);
});

/** Agents named like a1 are in zone a. Each sends a heartbeat every 2 s, out of step with the others. */
function fleet(...names) {
  const leases = new AgentLeases(new Scope(() => {}), () => performance.now());
  const timers = new Map();
  let sessions = 0;
  const hello = (name) => {
    const session = { epoch: 'e', number: ++sessions };
    leases.track(name, { session, zone: name[0], leaseMs: 10_000 });
    return session;
  };
  const start = (name) => {
    const session = hello(name);
    timers.set(
      name,
      setInterval(() => leases.live(name, session) && leases.hear(name, leases.get(name)), 2000),
    );
    vi.advanceTimersByTime(300);
  };
  names.forEach(start);
  const stateOf = (name) => (leases.linkTo(name).held ? 'held' : leases.linkTo(name).state);
  return {
    ...{ leases, hello, start },
    silence: (...silent) => silent.forEach((name) => clearInterval(timers.get(name))),
    after(seconds) {
      vi.advanceTimersByTime(seconds * 1000);
      return names.map(stateOf).join(' ');
    },
  };
}

describe('leases', () => {
  it('expire for good, until a new session', () => {
    const { leases, silence, after, start } = fleet('a1', 'a2');
    const { session } = leases.get('a1');
    silence('a1');
    expect(after(9)).toBe('live live');
    expect(after(1)).toBe('expired live');
    expect(leases.live('a1', session)).toBeUndefined();
    start('a1');
    expect(after(60)).toBe('live live');
  });

  it('expire for an agent that keeps saying hello and never reports', () => {
    const { hello, silence, after } = fleet('a1');
    silence('a1');
    after(6);
    hello('a1');
    expect(after(5)).toBe('expired');
  });

  it('hold the very first to expire in a mass silence, and each until it returns', () => {
    const { leases, silence, after, start } = fleet('a1', 'b1', 'c1', 'd1');
    const seen = [];
    leases.losses.on(new Scope(() => {}), (key) => seen.push(leases.linkTo(key).held));
    silence('a1', 'b1', 'c1');
    expect(after(600)).toBe('held held held live');
    expect(seen).toEqual([true, true, true]);
    start('a1');
    start('b1');
    expect(after(600)).toBe('live live held live');
    expect(leases.resume()).toEqual(['c1']);
    expect(after(0)).toBe('live live expired live');
  });

  it('do not hold again those that were resumed straight after their loss', () => {
    const { leases, silence, after } = fleet('a1', 'a2', 'a3');
    silence('a1', 'a2', 'a3');
    expect(after(11)).toBe('held held held');
    leases.resume();
    after(9.9);
    leases.holdIfMassSilence('a1');
    expect(after(0)).toBe('expired expired expired');
  });

  it('hold a zone that falls silent in a fleet that does not, and no other', () => {
    const { silence, after } = fleet('a1', 'a2', 'a3', 'b1', 'b2', 'b3', 'b4', 'b5', 'b6');
    silence('a1', 'a2', 'a3', 'b1');
    expect(after(11)).toBe('held held held expired live live live live live');
  });

  it('hold one that expired a moment before the others', () => {
    const { silence, after } = fleet('a1', 'a2', 'a3');
    silence('a1');
    after(8);
    silence('a2', 'a3');
    expect(after(3)).toBe('expired live live');
    expect(after(8)).toBe('held held held');
  });

  it('hold none of those that fall silent one by one', () => {
    const { silence, after } = fleet('a1', 'a2', 'a3', 'a4');
    for (const name of ['a1', 'a2', 'a3']) {
      silence(name);
      after(30);
    }
    expect(after(0)).toBe('expired expired expired live');
  });
});
