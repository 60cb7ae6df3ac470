import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '@muster/testing';
import { pino } from 'pino';
import { expect, it } from 'vitest';
import { bringForward, ResultsFile } from './results-file.ts';

const passing = { name: 'up', verdict: { status: 'passing', message: 'HTTP 200' }, ageMs: 5 };
const wiped = { name: 'up', verdict: { status: 'pending', message: '' }, ageMs: 0 };
const results = new Map([['web-1', [passing]]]);

function open(folder, name = 'vm-1') {
  const warnings = [];
  const log = pino({}, { write: (line) => warnings.push(JSON.parse(line).msg) });
  return { file: new ResultsFile(folder, { namespace: 'default', name }, log), warnings };
}

it.each([
  { name: 'ages with the uptime', now: { bootId: 'a', uptimeMs: 3000 }, want: { ...passing, ageMs: 2005 } },
  { name: 'is wiped by a new boot id', now: { bootId: 'b', uptimeMs: 3000 }, want: wiped },
  { name: 'is wiped by an uptime that fell', now: { bootId: 'a', uptimeMs: 999 }, want: wiped },
])('a saved result $name', ({ now, want }) => {
  expect(bringForward([passing], { bootId: 'a', uptimeMs: 1000 }, now)).toEqual([want]);
});

it('gives the next process the last of many writes, and leaves nothing once removed', async () => {
  const folder = join(tempDir(), 'new');
  const { file, warnings } = open(folder);
  expect(file.read().results.size).toBe(0);
  let current = new Map();
  const first = file.write(() => current);
  await new Promise(setImmediate);
  current = results;
  await Promise.all([first, file.write(() => current), file.write(() => current)]);
  expect(open(folder).file.read().results).toEqual(results);

  await file.remove();
  expect([readdirSync(folder), warnings]).toEqual([[], []]);
});

it.each(['', '{"version": 1, "workl', '{"version": 2}'])('ignores the file "%s" with a warning', (text) => {
  const folder = tempDir();
  writeFileSync(join(folder, 'results.json'), text);
  const { file, warnings } = open(folder);
  expect([file.read().results.size, warnings]).toEqual([0, ['ignoring the saved results']]);
});

it("ignores another agent's results", async () => {
  const folder = tempDir();
  await open(folder).file.write(() => results);
  expect(open(folder, 'vm-2').file.read().results.size).toBe(0);
});

it('warns once if it cannot write, and goes on', async () => {
  const notAFolder = join(tempDir(), 'file');
  writeFileSync(notAFolder, '');
  const { file, warnings } = open(notAFolder);
  await file.write(() => results);
  await file.write(() => results);
  expect(warnings).toEqual([expect.stringContaining('cannot save results')]);
});
