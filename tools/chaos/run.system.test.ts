import { tempDir, testContext } from '@muster/testing';
import { expect, it } from 'vitest';
import { check, failuresOf } from './checker.ts';
import { entriesOf } from './history.ts';
import { run } from './run.ts';

it('tries and keeps every promise while a leader and a NATS server are killed', { timeout: 300_000 }, async () => {
  const faults = ['kill-service', 'kill-nats'];
  const plan = { seed: 12, minutes: 0, agents: 20, parts: [], faults, longestFaultMs: 10_000, folder: tempDir() };
  const history = await run(testContext().scope, { ...plan, servers: 3, command: 'dist/muster.js', say() {} });

  const kinds = entriesOf(history, 'fault').map(({ kind }) => kind);
  expect(new Set(kinds.slice(-2))).toEqual(new Set(faults));
  // Other tests share the machine, so Muster may take its time.
  const verdicts = check(history, 70_000);
  expect(verdicts.flatMap(({ breaches }) => breaches)).toEqual([]);
  expect(failuresOf(verdicts)).toEqual([]);
});
