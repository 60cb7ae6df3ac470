import { testContext } from '@muster/testing';
import fc from 'fast-check';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { Deadlines } from './deadlines.ts';
import { KeyedMutex } from './keyed-mutex.ts';
import { Scope } from './scope.ts';
import { WorkQueue } from './work-queue.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

describe('deadlines', () => {
  it('fire once for each key, at the last time set', () => {
    const steps = fc.array(fc.tuple(fc.nat(20), fc.option(fc.integer({ min: 1, max: 500 }), { nil: undefined })), {
      maxLength: 3000,
      size: 'max',
    });
    fc.assert(
      fc.property(steps, (settings) => {
        const start = performance.now();
        const fired = [];
        const deadlines = new Deadlines(new Scope(() => {}), (key) => fired.push([key, performance.now() - start]));
        for (const [key, at] of settings) deadlines.set(key, at && start + at);
        vi.advanceTimersByTime(501);
        const wanted = [...new Map(settings)].filter(([, at]) => at !== undefined);
        expect(fired.toSorted()).toEqual(wanted.toSorted());
      }),
      { seed: 1, numRuns: 30 },
    );
  });

  it('wait for a clock that runs slow, and for longer than one timer can', () => {
    let now = 0;
    const due = vi.fn();
    const far = 2 ** 32;
    new Deadlines(new Scope(() => {}), due, () => now).set('a', far);
    vi.advanceTimersByTime(2 * far);
    expect(due).not.toHaveBeenCalled();
    now = far;
    vi.advanceTimersByTime(far);
    expect(due).toHaveBeenCalledOnce();
  });
});

describe('a work queue', () => {
  it('merges requests, runs a key once at a time, and again if it was added meanwhile', async () => {
    const log = [];
    const queue = new WorkQueue(testContext(), 'q', async (key) => {
      log.push(`start ${key}`);
      await pause(10);
      log.push(`end ${key}`);
    });
    queue.add('a');
    queue.add('a');
    await vi.advanceTimersByTimeAsync(5);
    queue.add('a');
    queue.add('a');
    await vi.advanceTimersByTimeAsync(100);
    expect(log).toEqual(['start a', 'end a', 'start a', 'end a']);
  });

  it('retries a failure with growing waits, and blocks no other key', async () => {
    const times = { bad: [], good: [] };
    const queue = new WorkQueue(testContext(), 'q', async (key) => {
      if (times[key].push(performance.now()) < 6 && key === 'bad') throw new Error('no');
    });
    queue.add('bad');
    queue.add('good');
    await vi.advanceTimersByTimeAsync(60_000);
    expect(times.good).toHaveLength(1);
    expect(times.bad).toHaveLength(6);
    expect(times.bad[5] - times.bad[4]).toBeGreaterThan(4 * (times.bad[1] - times.bad[0]));
  });

  it('wakes a key when its pass asks, and stops with its lifetime', async () => {
    const context = testContext();
    const pass = vi.fn(async () => 1000);
    new WorkQueue(context, 'q', pass).add('a');
    await vi.advanceTimersByTimeAsync(2500);
    await context.scope.end();
    await vi.advanceTimersByTimeAsync(5000);
    expect(pass).toHaveBeenCalledTimes(3);
  });

  it('gets through many more keys than it runs at once', async () => {
    const seen = new Set();
    const queue = new WorkQueue(testContext(), 'q', async (key) => void seen.add(key), 4);
    for (let i = 0; i < 5000; i++) queue.add(`key-${i}`);
    await vi.advanceTimersByTimeAsync(100);
    expect(seen.size).toBe(5000);
  });
});

it('gives turns in order, also after a failure', async () => {
  const mutex = new KeyedMutex();
  const log = [];
  const failed = mutex.run('a', () => pause(10).then(() => Promise.reject(new Error('no')))).catch(() => log.push(1));
  const next = mutex.run('a', () => pause(1).then(() => log.push(2)));
  await vi.advanceTimersByTimeAsync(20);
  await Promise.all([failed, next]);
  expect(log).toEqual([1, 2]);
  expect(mutex.isLocked('a')).toBe(false);
});

it('ends a lifetime from the last clean-up to the first, children included, past one that fails', async () => {
  const log = [];
  const scope = new Scope((error) => log.push(error.message));
  scope.defer(() => log.push('first'));
  scope.child().defer(async () => log.push('child'));
  scope.defer(() => Promise.reject(new Error('failed')));
  await Promise.all([scope.end(), scope.end()]);
  expect(log).toEqual(['failed', 'child', 'first']);
});
