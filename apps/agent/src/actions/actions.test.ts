import { existsSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { RunAction } from '@muster/contracts';
import { fakeClock, stillRunning, tempDir, testContext } from '@muster/testing';
import { describe, expect, it } from 'vitest';
import { ActionLog } from './action-log.ts';
import { Actions } from './actions.ts';
import { folderAgeMs } from './folder-age.ts';

/** Each script is an action of the workloads web and db, and runs in a folder of its own. */
function agentWith(scripts, folder = tempDir(), actionLog = new ActionLog(join(folder, 'data'))) {
  const commands = new Map(
    Object.entries(scripts).map(([name, script]) => [
      name,
      Array.isArray(script) ? script : ['sh', '-c', `cd "$0"; ${script}`, folder],
    ]),
  );
  const [checked, clock] = [[], fakeClock()];
  const actions = new Actions(testContext('agent', clock), {
    actionLog,
    logAgeMs: folderAgeMs(join(folder, 'data')),
    commandsOf: (workload) => (['web', 'db'].includes(workload) ? commands : undefined),
    afterAction: (workload) => checked.push(workload),
  });
  return {
    folder,
    checked,
    clock,
    ask: (action, more = {}) =>
      actions.handle(RunAction.create({ id: action, workload: 'web', action, timeoutMs: 60_000, ...more })),
    read: (name) => (existsSync(join(folder, name)) ? readFileSync(join(folder, name), 'utf8') : ''),
    entries: () => readdirSync(join(folder, 'data/actions')).map((name) => join(folder, 'data/actions', name)),
  };
}

const COUNTED = { count: 'echo ran >> runs; echo done' };
const ended = (agent, action, more = {}) => expect.poll(() => agent.ask(action, more));
const failure = (message) => ({ state: 'failed', message: expect.stringMatching(message) });

describe('an action', () => {
  it.each([
    { name: 'success', script: 'echo out; echo err >&2', state: 'accepted', message: 'code 0', output: 'out\nerr' },
    { name: 'an exit code', script: 'echo no; exit 3', state: 'failed', message: 'exited with code 3', output: 'no' },
    {
      name: 'output without its credentials',
      script: ['echo', '--token', 'hunter2'],
      ...{ state: 'accepted', message: 'code 0', output: '--token (hidden)' },
    },
    { name: 'a signal', script: 'kill -9 $$', state: 'failed', message: 'SIGKILL', output: '' },
    { name: 'a missing program', script: ['/no/such'], state: 'failed', message: 'command not found', output: '' },
    {
      name: 'the tail of long output',
      script: 'yes | head -c 1000000; echo end',
      state: 'accepted',
      message: 'code 0',
      output: expect.stringMatching(/^[y\n]{4000,4096}end$/),
    },
  ])('reports $name, and has the checks run', async ({ script, state, message, output }) => {
    const agent = agentWith({ go: script });
    await ended(agent, 'go').toEqual({ state, message: expect.stringContaining(message), output });
    expect(agent.checked).toEqual(['web']);
  });

  it.each([
    { action: 'reboot', want: /no action "reboot" for web; it has count$/ },
    { action: 'constructor', want: /no action "constructor"/ },
    { action: 'count', more: { workload: 'cache' }, want: /no workload cache/ },
    { action: 'count', more: { id: '' }, want: /no id/ },
  ])('is refused with $want', async ({ action, more, want }) => {
    const agent = agentWith(COUNTED);
    expect(await agent.ask(action, more)).toMatchObject(failure(want));
    expect(agent.read('runs')).toBe('');
  });

  it('is running after two seconds, and keeps others of its workload waiting', async () => {
    const agent = agentWith({ ...COUNTED, slow: 'echo > begun; until [ -e go ]; do sleep 0.05; done' });
    const slow = agent.ask('slow');
    await expect.poll(() => agent.read('begun')).toBe('\n');
    await agent.clock.advance(2000);
    expect((await slow).state).toBe('running');
    expect(await agent.ask('count')).toMatchObject({ state: 'retry', message: expect.stringContaining('slow') });
    await ended(agent, 'count', { id: 'other', workload: 'db' }).toMatchObject({ state: 'accepted' });
    writeFileSync(join(agent.folder, 'go'), '');
    await ended(agent, 'slow', { resume: true }).toMatchObject({ message: 'the command exited with code 0' });
    await ended(agent, 'count').toMatchObject({ state: 'accepted' });
  });

  it('is killed at its timeout with all that it started', async () => {
    const agent = agentWith({ hang: 'echo begun; sleep 600 & echo $$ $! > pids; wait' });
    const hung = agent.ask('hang', { timeoutMs: 1000 });
    await expect.poll(() => agent.read('pids')).toMatch(/\n$/);
    await agent.clock.advance(1000);
    expect(await hung).toMatchObject({ ...failure('killed after 1s'), output: 'begun' });
    await expect.poll(() => stillRunning(agent.read('pids').split(' ').map(Number))).toEqual([]);
  });
});

describe('an id', () => {
  it('runs once, however it is repeated', async () => {
    const agent = agentWith(COUNTED);
    const twin = agentWith(COUNTED, agent.folder);
    await Promise.all([agent, twin, agent, twin].map(({ ask }) => ask('count', { id: '../x' })));
    await ended(agentWith(COUNTED, agent.folder), 'count', { id: '../x' }).toMatchObject({ output: 'done' });
    expect(agent.read('runs')).toBe('ran\n');
  });

  it('does not run again once the data folder is lost, though a newer one runs in a later try', async () => {
    const { folder, ask, read } = agentWith(COUNTED);
    await ask('count');
    rmSync(join(folder, 'data'), { recursive: true });
    const rebooted = agentWith(COUNTED, folder);
    await rebooted.clock.advance(1000);
    expect((await rebooted.ask('count', { ageMs: 1001 })).message).toContain('outcome is unknown');
    expect(read('runs')).toBe('ran\n');
    expect((await rebooted.ask('count', { id: 'newer', ageMs: 1000 })).output).toBe('done');
  });

  it.each([
    { name: 'a restart', now: { bootId: 'a', uptimeMs: 700 }, want: 200 },
    { name: 'a reboot', now: { bootId: 'b', uptimeMs: 700 }, want: Infinity },
  ])('is looked for in a folder that has outlasted $name', ({ now, want }) => {
    const folder = tempDir();
    expect([folderAgeMs(folder, { bootId: 'a', uptimeMs: 500 }), folderAgeMs(folder, now)]).toEqual([0, want]);
  });

  it('is never started by a request to resume', async () => {
    const agent = agentWith(COUNTED);
    const result = await agent.ask('count', { resume: true });
    expect(result).toMatchObject({ state: 'accepted', message: expect.stringContaining('outcome is unknown') });
    expect(agent.read('runs')).toBe('');
  });

  it.each(['', '{"version": 2}'])('does not run if its entry is %j', async (content) => {
    const agent = agentWith(COUNTED);
    await ended(agent, 'count').toMatchObject({ state: 'accepted' });
    writeFileSync(agent.entries()[0], content);
    expect(await agent.ask('count')).toMatchObject(failure(/^not run: .*damaged, or from a later release/));
    expect(agent.read('runs')).toBe('ran\n');
  });

  it('does not run without a journal', async () => {
    const agent = agentWith(COUNTED);
    rmSync(join(agent.folder, 'data'), { recursive: true });
    writeFileSync(join(agent.folder, 'data'), '');
    expect(await agent.ask('count')).toMatchObject(failure(/^not run: .*journal.*--data-dir/));

    const folder = tempDir();
    const full = Object.assign(new ActionLog(folder), { begin: () => Promise.reject(new Error('ENOSPC')) });
    expect(await agentWith(COUNTED, agent.folder, full).ask('count')).toMatchObject(failure(/cannot write .*ENOSPC/));
    expect(agent.read('runs')).toBe('');
  });

  it('is forgotten only when it is the oldest of too many', async () => {
    const folder = tempDir();
    const agent = agentWith(COUNTED, folder, new ActionLog(join(folder, 'data'), 2));
    for (const id of ['a', 'b', 'c']) {
      await ended(agent, 'count', { id }).toMatchObject({ state: 'accepted' });
      if (id === 'a') utimesSync(agent.entries()[0], 1, 1);
    }
    await expect
      .poll(() =>
        agent
          .entries()
          .map((path) => JSON.parse(readFileSync(path, 'utf8')).id)
          .sort(),
      )
      .toEqual(['b', 'c']);
  });
});
