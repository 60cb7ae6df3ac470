import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { LONGEST_CHECK_MESSAGE } from '@muster/domain/model';
import { stillRunning, tempDir } from '@muster/testing';
import { expect, it, vi } from 'vitest';
import { run } from '../test/helpers.ts';

const shell = (script) => ['sh', '-c', script];

it.each([
  { name: 'passes on exit code 0, run in /', command: ['pwd'], status: 'passing', message: '/' },
  { name: 'uses no shell', command: ['echo', '$HOME; $(id)'], status: 'passing', message: '$HOME; $(id)' },
  { name: 'fails on exit code 1', command: ['false'], status: 'failing', message: 'exit code 1' },
  { name: 'shows errors', command: shell('echo full >&2; exit 2'), status: 'failing', message: 'exit code 2: full' },
  { name: 'fails when killed', command: shell('kill $$'), status: 'failing', message: 'killed by SIGTERM' },
  { name: 'gives one plain line', command: ['printf', 'a\\n\\033b\\n'], status: 'passing', message: 'a b' },
  {
    name: 'fails if the command does not exist',
    command: ['/no/such'],
    status: 'failing',
    message: 'cannot run /no/such: command not found',
  },
  { name: 'fails on a folder', command: ['/'], status: 'failing', message: 'cannot run /: permission denied' },
])('$name', async ({ command, status, message }) => {
  expect(await run({ exec: { command } })).toEqual({ status, message });
});

it('keeps the start of a long output', async () => {
  const { status, message } = await run({ exec: { command: ['seq', '200000'] } });
  expect([status, message.slice(0, 5), message.length]).toEqual(['passing', '1 2 3', LONGEST_CHECK_MESSAGE]);
});

it("keeps the agent's token from the command", async () => {
  vi.stubEnv('MUSTER_TOKEN', 'secret');
  const { message } = await run({ exec: { command: shell('echo ${MUSTER_TOKEN:-none}') } });
  vi.unstubAllEnvs();
  expect(message).toBe('none');
});

it('fails a command that outlasts its timeout, although it would succeed', async () => {
  const outcome = await run({ exec: { command: ['sleep', '20'] }, timeoutSeconds: 0.1 });
  expect(outcome).toEqual({ status: 'failing', message: 'timed out after 100ms' });
});

it.runIf(process.platform === 'linux')('kills the whole tree, with what left its group or its parent', async () => {
  const file = join(tempDir(), 'pids');
  const script = `trap '' TERM; exec > ${file}; echo $$
    sleep 100 & echo $!; setsid sleep 100 & echo $!; (timeout 100 sleep 100 & echo $!); wait`;
  const pids = () => (existsSync(file) ? (readFileSync(file, 'utf8').match(/\d+\n/g) ?? []).map(Number) : []);
  const cancel = new AbortController();
  const outcome = run({ exec: { command: shell(script) } }, { signal: cancel.signal });
  await expect.poll(() => stillRunning(pids())).toHaveLength(4);

  cancel.abort();
  await outcome;
  await expect.poll(() => stillRunning(pids())).toEqual([]);
});

it('neither waits for nor leaves what runs in the background', async () => {
  const { status, message } = await run({ exec: { command: shell('sleep 100 & echo $!') } });
  expect(status).toBe('passing');
  await expect.poll(() => stillRunning([Number(message)])).toEqual([]);
});
