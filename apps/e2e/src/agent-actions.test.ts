import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { commands, RunAction } from '@muster/contracts';
import { call } from '@muster/platform/nats';
import { onCleanup, tempDir } from '@muster/testing';
import { beforeAll, expect, it } from 'vitest';
import { connectTo } from './support/bus.ts';
import { startFleet } from './support/fleet.ts';
import { quick, read, stateOf } from './support/scenarios.ts';

let fleet;
let bus;
beforeAll(async () => {
  fleet = await startFleet({ services: ['registration', 'health-aggregation', 'gateway'] });
  bus = await connectTo(fleet.nats);
});

/** An agent with one workload, both of this name. Its actions and checks are scripts that run in one folder. */
async function hostWith(name, scripts, { checksOf = undefined, isProcess = false } = {}) {
  const folder = tempDir();
  const command = (script) => ({ command: ['sh', '-c', `cd "$0"; ${script}`, folder] });
  const actions = Object.fromEntries(Object.entries(scripts).map(([action, script]) => [action, command(script)]));
  const workloads = [{ name, actions, checks: checksOf?.(command) }];
  const agent = await fleet.startAgent({ name, workloads }, { ready: true, isProcess });
  async function ask(action, more = {}) {
    const { session } = (await read(fleet, 'workloads', name)).status;
    const request = RunAction.create({ session, id: action, workload: name, action, timeoutMs: 60_000, ...more });
    return call(bus, commands.runAction, request, { to: { namespace: 'default', name }, timeoutMs: 4000 });
  }
  return {
    agent,
    ask,
    answerTo: (action, more = {}) => expect.poll(() => ask(action, more)),
    path: (file) => join(folder, file),
  };
}

it('runs an id once across kill -9, and knows the outcome only of one that had ended', async () => {
  const { agent, ask, answerTo, path } = await hostWith(
    'once',
    {
      fail: 'echo fail >> runs; echo broken; exit 3',
      reboot: 'echo reboot >> runs; kill -9 $PPID',
    },
    { isProcess: true },
  );
  const failed = { state: 'failed', message: 'the command exited with code 3', output: 'broken' };
  await answerTo('fail').toEqual(failed);
  const unknown = { state: 'accepted', message: expect.stringMatching(/agent stopped .* outcome is unknown/) };
  // No answer comes.
  ask('reboot').catch(() => undefined);
  await agent.process.exited;
  await agent.restart();

  await answerTo('reboot').toMatchObject(unknown);
  await answerTo('reboot', { resume: true }).toMatchObject(unknown);
  await answerTo('fail').toEqual(failed);
  expect(readFileSync(path('runs'), 'utf8')).toBe('fail\nreboot\n');
});

it('leaves a daemon running that holds the output, even past the end of the agent', async () => {
  const daemon = 'while [ ! -e stop ] && [ -e runs ]; do echo alive || exit; echo >> runs; sleep 0.02; done';
  const { agent, answerTo, path } = await hostWith(
    'daemon',
    { start: `: > runs; (${daemon}) & echo started` },
    { isProcess: true },
  );
  onCleanup(() => writeFileSync(path('stop'), ''));
  await answerTo('start').toMatchObject({ state: 'accepted', output: expect.stringContaining('started') });

  expect(await agent.stop()).toEqual({ code: 0, signal: null });
  const { size } = statSync(path('runs'));
  await expect.poll(() => statSync(path('runs')).size).toBeGreaterThan(size + 10);
});

it('runs the checks at once, a startup check that had given up included, and is healthy only once they pass', async () => {
  const checksOf = (command) => [
    quick('boot', { role: 'startup', exec: command(': > looked; test -e up'), periodSeconds: 3600 }),
  ];
  const { answerTo, path } = await hostWith('checked', { useless: 'rm looked', fix: ': > up' }, { checksOf });
  await stateOf(fleet, 'checked').toBe('dead');
  const before = fleet.eventsOf('checked').length;
  await answerTo('useless').toMatchObject({ state: 'accepted' });
  await expect.poll(() => existsSync(path('looked'))).toBe(true);

  await answerTo('fix').toMatchObject({ state: 'accepted' });
  await stateOf(fleet, 'checked').toBe('healthy');
  const states = fleet.eventsOf('checked').map(({ state }) => state);
  expect(states.slice(before).join()).toMatch(/^((starting|dead),)*healthy$/);
});
