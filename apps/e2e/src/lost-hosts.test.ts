import { Resolver } from 'node:dns/promises';
import { fakeClock } from '@muster/testing';
import { expect, it } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { conditionOf, scriptedAgent, stateOf, steadyAgents, ttlClaim } from './support/scenarios.ts';

it('keeps lost hosts on the roll, fails open to those lost last, and counts them as getting traffic', async () => {
  const clock = fakeClock({ isTicking: true });
  const services = ['registration', 'health-aggregation', 'membership', 'gateway'];
  const fleet = await startFleet({
    services,
    clock,
    env: { MUSTER_CLEANUP_AFTER: '', MUSTER_HEARTBEAT_INTERVAL: '2s' },
  });
  const dns = await fleet.startService('dns', { args: ['--dns-port', '0'] });
  const resolver = new Resolver();
  resolver.setServers([JSON.parse(await dns.waitForLine('answering queries')).address]);
  const served = () => expect.poll(async () => (await resolver.resolve4('web.service.muster').catch(() => [])).sort());
  const listed = () => expect.poll(async () => (await fleet.muster(['get', 'services'])).stdout);

  async function startHost(name, address, agentName = name) {
    const agent = await scriptedAgent(fleet, agentName, [ttlClaim(name, { address })]);
    const welcome = await agent.hello();
    await agent.report(welcome, 1, 'passing');
    return { agent, welcome, lose: agent.beat(welcome) };
  }
  await steadyAgents(fleet, 3);
  const [early, ...late] = await Promise.all([1, 2, 3].map((n) => startHost(`web-${n}`, `127.0.0.${n}`)));
  await fleet.apply({
    apiVersion: 'muster.dev/v1',
    kind: 'Workload',
    metadata: { name: 'spare' },
    spec: { service: 'web', address: '127.0.0.9', weight: 0 },
  });
  expect(await fleet.muster(['check', 'pass', 'web-1', 'backup', '--role', 'readiness'])).toMatchObject({ code: 0 });
  await listed().toMatch(/web +3\/4 /);

  await early.lose();
  await clock.runUntil(expect.poll(() => fleet.health('web-1').failOpen).toBe(false));
  expect(fleet.health('web-1').state).toBe('unknown');
  expect(conditionOf(fleet.health('web-1'), 'check/backup')).toBeDefined();

  await Promise.all(late.map(({ lose }) => lose()));
  await fleet.service('health-aggregation').restart();
  for (const name of ['web-2', 'web-3']) await clock.runUntil(stateOf(fleet, name).toBe('unknown'));
  await served().toEqual(['127.0.0.2', '127.0.0.3']);
  await listed().toMatch(/web +2\/4 .* 1 healthy, 3 unknown; failing open\n/);
  expect((await fleet.muster(['explain', 'web-1'])).stdout).toContain('its service went on without it');

  // Another host wants the name of one that is lost, and need not wait a day for it.
  const replacement = await startHost('web-3', '127.0.0.4', 'replacement');
  expect(replacement.welcome.assignments[0].refusal).toContain('managed by');
  await clock.runUntil(stateOf(fleet, 'web-3').toBe('removed'));
  await served().toEqual(['127.0.0.2']);

  const { stderr } = await fleet.muster(['delete', 'workload', 'web-2']);
  await fleet.muster(/gone for good, run "muster (.*)"/.exec(stderr)[1].split(' '));
  await served().toEqual([]);
  await listed().toMatch(/web +0\/2 /);

  const welcome = await early.agent.hello({ previous: early.welcome.session, renew: true });
  await early.agent.report(welcome, 1, 'passing');
  await expect.poll(() => fleet.health('web-1')).toMatchObject({ state: 'healthy', failOpen: true });
});
