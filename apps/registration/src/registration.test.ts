import { apiCalls, commands, kinds, streams } from '@muster/contracts';
import { call, handle } from '@muster/platform/nats';
import { deleteResource, readOne } from '@muster/platform/store';
import { fakeClock } from '@muster/testing';
import {
  applyOver,
  LARGE_LABELS,
  manifest,
  refuseLargeWrites,
  scriptedAgent,
  startAlone,
  ttlClaim,
} from '@muster/testing/bus';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { registration } from './index.ts';

const LEASE_MS = 3_600_000;

let lab, bus;
beforeAll(async () => {
  const clock = fakeClock({ isTicking: true });
  lab = { clock, ...(await startAlone(registration, { clock, env: { MUSTER_LEASE: `${LEASE_MS}ms` } })) };
  bus = lab.bus;
});

const stored = (name, kind = kinds.Workload) => readOne(bus, kind, kind.key('default', name));
const release = (agent, { session }, workloads = [agent]) =>
  call(bus, apiCalls.release, { namespace: 'default', agent, session, workloads });

async function helloThatTheStoreRefuses(agent, draft) {
  const allow = await refuseLargeWrites(bus, streams.resources);
  onTestFinished(allow);
  await expect(agent.hello(draft)).rejects.toThrow('JetStream refused a write');
  await allow();
}

it('lets a reconnect win over a cleanup that is on its way, and cleans up no workload of others', async () => {
  await applyOver(bus, manifest('Workload', 'unattached', { address: '127.0.0.1' }));
  const agent = await scriptedAgent(lab, 'racer', [ttlClaim('racer')]);
  const [old, current] = [await agent.hello(), await agent.hello({ instance: 'restarted' })];
  const before = [await stored('racer'), await stored('unattached')];

  await release('racer', old, ['racer', 'unattached']);
  expect(await stored('racer')).toEqual(before[0]);
  await release('racer', current, ['racer', 'unattached']);
  expect([await stored('racer'), await stored('racer', kinds.Agent)]).toEqual([undefined, undefined]);
  expect(await stored('unattached')).toEqual(before[1]);
});

it('refuses an old process once a new one has said hello under its name', async () => {
  const agent = await scriptedAgent(lab, 'twice', [ttlClaim('twice')]);
  const old = await agent.hello();
  await agent.hello({ instance: 'restarted' });
  await expect(agent.hello({ previous: old.session, renew: true })).rejects.toMatchObject({ code: 'superseded' });
});

it('stores all of a hello in one write, or none of it', async () => {
  await applyOver(bus, manifest('WorkloadGroup', 'large', { template: { labels: LARGE_LABELS } }));
  const agent = await scriptedAgent(lab, 'halfway', [{ ...ttlClaim('halfway'), group: 'large' }]);
  const { session } = await agent.hello();
  await helloThatTheStoreRefuses(agent, { instance: 'restarted' });
  for (const kind of [kinds.Agent, kinds.Workload])
    expect((await stored('halfway', kind)).status.session).toEqual(session);
});

it('cleans up no agent whose hello has failed within the last lease', async () => {
  const agent = await scriptedAgent(lab, 'unlucky', [{ ...ttlClaim('unlucky'), labels: LARGE_LABELS }]);
  const welcome = await agent.hello();
  await helloThatTheStoreRefuses(agent, { previous: welcome.session, renew: true });
  await expect(release('unlucky', welcome)).rejects.toThrow('is back');

  await lab.clock.advance(LEASE_MS);
  await release('unlucky', welcome);
  expect(await stored('unlucky')).toBeUndefined();
});

it('tells an agent of a workload that began to take reports during its hello', async () => {
  const entry = (name, reporting) => manifest('Workload', name, { address: '127.0.0.1', reporting });
  // Which of the two is stored first is up to the bus, so there are many tries.
  const tries = Array.from({ length: 30 }, async (_, index) => {
    const name = `switched-${index}`;
    await applyOver(bus, entry(name, 'ignored'));
    const agent = await scriptedAgent(lab, name, [{ name, declared: true }]);
    const directives = [];
    handle(agent.bus, agent.bus.context.scope, commands.directive, ({ action }) => directives.push(action));
    await agent.flush();
    return { name, agent, directives };
  });
  const races = (await Promise.all(tries)).map(async ({ name, agent, directives }) => {
    const [, { assignments }] = await Promise.all([applyOver(bus, entry(name, 'required')), agent.hello()]);
    // If the edit was stored first, the welcome itself tells of it.
    await expect.poll(() => !assignments[0].ignored || directives.includes('refresh')).toBe(true);
  });
  await Promise.all(races);
});

it("counts a group's workloads, carries its edits to them, and takes them with it", async () => {
  const group = (weight) => manifest('WorkloadGroup', 'shop', { template: { weight } });
  const statusOfGroup = expect.poll(async () => (await stored('shop', kinds.WorkloadGroup)).status);
  await applyOver(bus, group(2));
  await statusOfGroup.toMatchObject({ workloads: 0, conditions: [{ type: 'InUse', reason: 'NoWorkloads' }] });

  await (await scriptedAgent(lab, 'shop', [{ ...ttlClaim('shop-1'), group: 'shop' }])).hello();
  await statusOfGroup.toMatchObject({
    workloads: 1,
    conditions: [
      { type: 'InUse', status: 'True' },
      { type: 'Applied', status: 'True' },
    ],
  });
  await applyOver(bus, group(5));
  await expect.poll(async () => (await stored('shop-1')).spec.weight).toBe(5);
  await deleteResource(bus, kinds.WorkloadGroup, { namespace: 'default', name: 'shop' }, { force: true });
  await expect.poll(() => stored('shop-1')).toBeUndefined();
});

it('makes a declared workload anew when its service changes', async () => {
  const uidWith = async (spec) => {
    await applyOver(bus, manifest('Workload', 'moved', spec));
    return (await stored('moved')).metadata.uid;
  };
  const uid = await uidWith({ service: 'a', address: '192.0.2.1' });
  expect(await uidWith({ service: 'a', address: '192.0.2.2' })).toBe(uid);
  expect(await uidWith({ service: 'b', address: '192.0.2.2' })).not.toBe(uid);
});
