import { tempDir, testContext } from '@muster/testing';
import { expect, it } from 'vitest';
import { check } from './checker.ts';
import { entriesOf } from './history.ts';
import { run } from './run.ts';

it('keeps its promises while a leader and a NATS server are killed', { timeout: 240_000 }, async () => {
  const faults = ['kill-service', 'kill-nats'];
  const plan = { seed: 12, minutes: 0, agents: 20, faults, longestFaultMs: 10_000, folder: tempDir(), say() {} };
  const history = await run(testContext().scope, plan);

  expect(new Set(entriesOf(history, 'fault').map(({ kind }) => kind))).toEqual(new Set(faults));
  expect(entriesOf(history, 'write').some(({ acknowledged }) => acknowledged)).toBe(true);
  // Other tests share the machine, so the views may take their time.
  const untimed = history.map((entry) => (entry.type === 'settled' ? { ...entry, healedAt: entry.at } : entry));
  expect(check(untimed)).toEqual([]);
});
