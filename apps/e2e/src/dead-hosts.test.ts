import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { findCondition } from '@muster/domain/model';
import { targetOf } from '@muster/domain/remediation';
import { metricIn, onCleanup } from '@muster/testing';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { agentsIn, kill, startScripted, startWatched } from './support/watched-hosts.ts';

const suspicions = async (fleet, outcome) => {
  const lines = (await (await fetch(`${fleet.service('health-aggregation').url}/metrics`)).text()).split('\n');
  return metricIn(lines.filter((line) => line.includes(`"${outcome}"`)).join('\n'), 'muster_host_suspicions_total');
};

it('takes a host out of traffic that two others and the bus cannot reach, until it reports', async () => {
  const { fleet, agents } = await startWatched();
  const twin = await startScripted(fleet, 'vm-1b', '127.0.0.1:40000');
  twin.isAlive = false;
  kill({ agents });
  await expect.poll(() => ['vm-1', 'vm-1b'].map((name) => fleet.health(name).state)).toEqual(['unknown', 'unknown']);
  expect(fleet.health('vm-1')).toMatchObject({ routable: false, lastReportedState: 'healthy' });
  expect(findCondition(fleet.health('vm-1').conditions, 'Connected').reason).toBe('HostUnreachable');
  await expect.poll(async () => (await fleet.muster(['explain', 'vm-1'])).stdout).toContain('the agents vm-2, vm-3');

  // A new leader takes nobody back that it has not heard from.
  await fleet.service('health-aggregation').restart();
  const [victim] = agents;
  victim.isAlive = true;
  await expect.poll(() => victim.resends).toBeGreaterThan(0);
  expect(fleet.health('vm-1').state).toBe('unknown');
  await victim.report(victim.welcome, ++victim.sequence, 'passing');
  await expect.poll(() => fleet.health('vm-1').state).toBe('healthy');
});

it('starts the clocks of repairs only at the end of the lease', async () => {
  const { fleet, agents } = await startWatched();
  await expect.poll(() => fleet.health('vm-1').mesh).not.toBe('');
  const timeless = ({ conditions, ...target }) => ({ ...target, statuses: conditions.map(({ status }) => status) });
  const before = targetOf(fleet.health('vm-1'));
  kill({ agents });
  await expect.poll(() => fleet.health('vm-1').state).toBe('unknown');
  expect(timeless(targetOf(fleet.health('vm-1')))).toEqual(timeless(before));

  const connected = () => findCondition(fleet.health('vm-1').conditions, 'Connected');
  await fleet.clock.runUntil(expect.poll(() => connected().status).toBe('False'));
  const { time, conditions } = fleet.eventsOf('vm-1').find(({ expiredSession }) => expiredSession);
  expect(['Connected', 'Ready'].map((type) => findCondition(conditions, type).since)).toEqual([time, time]);
});

it('keeps a host in traffic that answers on the bus, or that only one other cannot reach', async () => {
  const { fleet, agents } = await startWatched();
  const [first, second, third] = agents;
  second.suspects = [first.peerAddress];
  third.suspects = [first.peerAddress, second.peerAddress];
  await expect.poll(() => suspicions(fleet, 'refuted')).toBe(1);
  second.isAlive = false;
  const detections = async () => Object.values(await agentsIn(fleet)).map(({ detection }) => detection);
  await fleet.clock.runUntil(expect.poll(detections).toEqual(['lease', 'lease', 'peers']));
  expect(fleet.events.filter(({ state }) => state !== 'healthy')).toEqual([]);
});

it('has real agents meet with no setting but their addresses, and answers no stranger', async () => {
  const fleet = await startFleet();
  const start = (name, ...args) => fleet.startAgent({ name, workloads: [] }, { args });
  await Promise.all([
    ...[1, 2, 3].map((number) => start(`vm-${number}`, '--advertise', `127.0.1.${number}`)),
    start('vm-1b', '--advertise', '127.0.1.1'),
    start('vm-off', '--lease-only'),
  ]);
  const table = async () => (await fleet.muster(['get', 'agents', '-o', 'wide'])).stdout;
  await expect
    .poll(async () => Object.values(await agentsIn(fleet)).filter(({ detection }) => detection === 'peers'))
    .toHaveLength(4);
  expect(await table()).toMatch(/^vm-3 .* peers +127\.0\.1\.3:\d+ .*\nvm-off .* lease .*--lease-only/m);

  const stranger = createSocket('udp4');
  onCleanup(() => void stranger.close());
  const [ip, port] = (await agentsIn(fleet))['vm-2'].peerAddress.split(':');
  const first = once(stranger, 'message');
  const noise = fc.sample(fc.uint8Array({ maxLength: 1400, size: 'max' }), { seed: 1, numRuns: 50 });
  for (const ping of [Buffer.from([1]), Buffer.alloc(0), Buffer.alloc(65_507), ...noise])
    stranger.send(ping, Number(port), ip);
  // A command takes far longer than an answer would.
  expect(await table()).toMatch(/^vm-2 .* peers /m);
  stranger.send('own', stranger.address().port, '127.0.0.1');
  expect(String((await first)[0])).toBe('own');
});

it('aims no watcher at an address that an agent with a credential merely claims', async () => {
  const fleet = await startFleet({ secured: true, env: { MUSTER_PEER_NETWORKS: '127.0.2.0/24' } });
  const start = (name, ...args) => fleet.startAgent({ name, workloads: [] }, { args, ready: true });
  await Promise.all([
    start('plain'),
    start('allowed', '--advertise', '127.0.2.1'),
    start('thief', '--advertise', '127.0.3.1'),
  ]);
  await expect
    .poll(() => agentsIn(fleet))
    .toMatchObject({
      plain: { peerAddress: expect.stringMatching(/^127\.0\.0\.1:/) },
      allowed: { peerAddress: expect.stringMatching(/^127\.0\.2\.1:/) },
      thief: { detection: 'lease', detectionReason: expect.stringContaining('NATS sees it at 127.0.0.1') },
    });
  expect((await agentsIn(fleet)).thief.peerAddress ?? '').toBe('');
});
