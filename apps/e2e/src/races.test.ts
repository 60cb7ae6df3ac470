import { Reporter } from '@muster/agent/session';
import { agentCalls, apiCalls, commands, healthEvents, kinds, SetCheck, streams } from '@muster/contracts';
import { fields } from '@muster/domain/manifests';
import { call, handle, tell } from '@muster/platform/nats';
import { deleteResource } from '@muster/platform/store';
import { beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { applyOver, connectTo, stallWatch, untilDelivered } from './support/bus.ts';
import { startFleet } from './support/fleet.ts';
import { manifest, scriptedAgent, stateOf, ttlClaim } from './support/scenarios.ts';

let fleet;
let bus;
beforeAll(async () => {
  fleet = await startFleet({ services: ['registration', 'health-aggregation'], env: { MUSTER_LEASE: '1h' } });
  bus = await connectTo(fleet.nats);
});

const workloadKey = (name) => kinds.Workload.key('default', name);

async function stored(name) {
  const { data } = await bus.manager.streams.getMessage(streams.resources.name, { last_by_subj: workloadKey(name) });
  return kinds.Workload.codec.decode(data);
}

/** Has the store refuse large records, until the test ends or the returned function is called. */
async function refuseWrites({ name }) {
  const allow = async () => void (await bus.manager.streams.update(name, { max_msg_size: -1 }));
  await bus.manager.streams.update(name, { max_msg_size: 1000 });
  onTestFinished(allow);
  return allow;
}
const LARGE = Object.fromEntries(Array.from({ length: 20 }, (_, i) => [`label-${i}`, 'x'.repeat(63)]));

it('lets a reconnect win over a cleanup that is on its way, and cleans up no workload of others', async () => {
  await applyOver(bus, manifest('Workload', 'unattached', { address: '127.0.0.1' }));
  const agent = await scriptedAgent(fleet, 'racer', [ttlClaim('racer')]);
  const release = ({ session }) =>
    call(bus, apiCalls.release, { namespace: 'default', agent: 'racer', session, workloads: ['racer', 'unattached'] });
  const [old, current] = [await agent.hello(), await agent.hello({ instance: 'restarted' })];
  const before = await Promise.all(['racer', 'unattached'].map(stored));
  await agent.report(current, 1, 'passing');

  await release(old);
  expect(await stored('racer')).toEqual(before[0]);
  await release(current);
  await stateOf(fleet, 'racer').toBe('removed');
  expect(await stored('unattached')).toEqual(before[1]);
});

it('shows the new labels of an agent that restarts inside its lease', async () => {
  const claims = (version) => [{ ...ttlClaim('relabelled'), labels: { version } }];
  const agent = await scriptedAgent(fleet, 'relabelled', claims('v1'));
  await agent.report(await agent.hello(), 1, 'passing');
  await agent.report(await agent.hello({ instance: 'restarted', claims: claims('v2') }), 1, 'passing');
  await expect
    .poll(() => fleet.health('relabelled'))
    .toMatchObject({ labels: { version: 'v2' }, state: 'healthy', previousState: 'healthy' });
});

it('takes a hello over a record of the agent that does not decode', async () => {
  await bus.connection.request(kinds.Agent.key('default', 'garbled'), Uint8Array.of(255, 255, 255));
  const agent = await scriptedAgent(fleet, 'garbled', [ttlClaim('garbled')]);
  await agent.report(await agent.hello(), 1, 'passing');
  await stateOf(fleet, 'garbled').toBe('healthy');
});

it('neither asks for a complete report nor vouches for a workload while its agent is sending one', async () => {
  const agent = await scriptedAgent(fleet, 'resender', [{ ...ttlClaim('resender'), labels: LARGE }]);
  const own = await connectTo(fleet.nats, { namespace: 'default', name: 'resender' });
  const directives = [];
  handle(own, own.context.scope, commands.directive, ({ action }) => (directives.push(action), {}));
  const welcome = await agent.hello();
  const beat = (assignmentChecksum) =>
    tell(own, agentCalls.heartbeat, { session: welcome.session, assignmentChecksum, sequence: 2 });
  await agent.report(welcome, 1, 'passing');
  beat(welcome.assignmentChecksum);
  await expect.poll(() => directives).toEqual(['resend']);

  const blockingReason = async () =>
    (await call(bus, apiCalls.confirm, { namespace: 'default', workload: 'resender' })).blockingReason;
  expect(await blockingReason()).toBe('');

  await refuseWrites(streams.health);
  await expect(agent.report(welcome, 3, 'failing')).rejects.toThrow('JetStream refused a write');
  expect(await blockingReason()).toContain('has not been heard from');
  beat(welcome.assignmentChecksum);
  beat(welcome.assignmentChecksum + 1);
  await expect.poll(() => directives).toEqual(['resend', 'refresh']);
});

it('cleans up no agent whose hello waits in line, and lets a leave call that hello off', async () => {
  const [back, leaver] = await Promise.all(
    ['back', 'leaver'].map((name) => scriptedAgent(fleet, name, [ttlClaim(name)])),
  );
  const { session } = await back.hello();
  await leaver.report(await leaver.hello(), 1, 'passing');
  const claims = Array.from({ length: 600 }, (_, index) => ({ name: `absent-${index}`, declared: true }));
  const large = await scriptedAgent(fleet, 'large', claims);
  const leaving = await connectTo(fleet.nats, { namespace: 'default', name: 'leaver' });

  // All of it waits in the service's socket, and the first hello takes up a whole turn.
  const service = fleet.service('registration');
  await service.freeze();
  const answers = [];
  for (const [send, from] of [
    [() => large.hello(), large],
    [() => back.hello(), back],
    [() => leaver.hello(), leaver],
    [
      () => call(bus, apiCalls.release, { namespace: 'default', agent: 'back', session, workloads: ['back'] }),
      bus.connection,
    ],
    [() => call(bus, apiCalls.pingRegistration, {}), bus.connection],
    [() => call(leaving, agentCalls.leave, { instance: 'leaver-1' }), leaving.connection],
  ]) {
    answers.push(
      send().then(
        () => 'done',
        ({ message }) => message,
      ),
    );
    await from.flush();
  }
  await untilDelivered(bus, 'registration');
  service.thaw();
  expect(await Promise.all(answers)).toEqual([
    ...['done', 'done', expect.stringContaining('has dropped the request')],
    ...[expect.stringContaining('is back'), expect.stringContaining('hellos to work off'), 'done'],
  ]);
  await stateOf(fleet, 'leaver').toBe('removed');
  expect((await stored('back')).status.session.number).toBeGreaterThan(session.number);
});

it('finishes a hello that the store broke off, although its agent never asks again', async () => {
  await applyOver(bus, manifest('WorkloadGroup', 'large', { template: { labels: LARGE } }));
  const agent = await scriptedAgent(fleet, 'halfway', [{ ...ttlClaim('halfway'), group: 'large' }]);
  const { session } = await agent.hello();
  const allow = await refuseWrites(streams.resources);
  await expect(agent.hello({ instance: 'restarted' })).rejects.toThrow('JetStream refused a write');
  await allow();
  await expect.poll(async () => (await stored('halfway')).status.session.number).toBeGreaterThan(session.number);
});

it('cleans up no agent whose hello has just failed', async () => {
  const agent = await scriptedAgent(fleet, 'unlucky', [{ ...ttlClaim('unlucky'), labels: LARGE }]);
  const { session } = await agent.hello();
  const allow = await refuseWrites(streams.resources);
  await expect(agent.hello({ previous: session, renew: true })).rejects.toThrow('JetStream refused a write');
  await allow();
  const release = { namespace: 'default', agent: 'unlucky', session, workloads: ['unlucky'] };
  await expect(call(bus, apiCalls.release, release)).rejects.toThrow('is back');
});

it('stores a report whose first write failed', async () => {
  const claim = { ...ttlClaim('retried', { checks: [fields.check.parse({ name: 'up', ttl: '1h' })] }), labels: LARGE };
  const results = [{ name: 'up', status: 'failing', message: '' }];
  const allow = await refuseWrites(streams.health);
  let tries = 0;
  bus.connection.subscribe('muster.v1.agent.default.retried.report', { callback: () => void tries++ });
  await bus.connection.flush();
  const link = await connectTo(fleet.nats, { namespace: 'default', name: 'retried' });
  new Reporter(link, { claims: [claim] }, { assign() {}, resultsOf: () => results });
  await expect.poll(() => tries).toBeGreaterThan(1);
  expect(fleet.health('retried')).toBeUndefined();
  await allow();
  await stateOf(fleet, 'retried').toBe('unready');
});

it('tells an agent of a workload that began to take reports during its hello', async () => {
  const entry = (reporting) => manifest('Workload', 'switched', { address: '127.0.0.1', reporting });
  await applyOver(bus, entry('ignored'));
  const agent = await scriptedAgent(fleet, 'switched', [{ name: 'switched', declared: true }, ttlClaim('beside')]);
  const listener = await connectTo(fleet.nats, { namespace: 'default', name: 'switched' });
  const directives = [];
  handle(listener, listener.context.scope, commands.directive, ({ action }) => directives.push(action));
  await listener.connection.flush();

  const [{ assignments }] = await Promise.all([agent.hello(), applyOver(bus, entry('required'))]);
  // If the edit was stored first, the welcome itself tells of it.
  await expect.poll(() => !assignments[0].ignored || directives.includes('refresh')).toBe(true);
});

it("expires an added check that an earlier leader's late write brought", async () => {
  await applyOver(bus, manifest('Workload', 'late', { address: '127.0.0.1' }));
  await stateOf(fleet, 'late').toBe('healthy');
  const event = fleet.health('late');
  const added = { manager: 'cron', role: 'readiness', ttl: '100ms' };
  const conditions = [...event.conditions, { type: 'check/ran', status: 'True', reason: 'Passing', added }];
  await bus.connection.request(healthEvents.keyOf(event), healthEvents.codec.encode({ ...event, conditions }));
  await expect.poll(() => fleet.health('late').reason).toBe('ran: not set again within 100ms');
});

describe('a check on a workload that was made anew', () => {
  async function create(name) {
    await applyOver(bus, manifest('Workload', name, { address: '127.0.0.1' }));
    return (await stored(name)).metadata.uid;
  }
  async function replace(name) {
    await deleteResource(bus, kinds.Workload, { namespace: 'default', name });
    return create(name);
  }
  const failCheck = (workload, uid) => {
    const request = { workload, uid, result: { name: 'ready', status: 'failing' }, added: { manager: 'test' } };
    return call(bus, apiCalls.setCheck, SetCheck.create({ namespace: 'default', ...request }));
  };

  it('is refused if it was meant for the earlier one', async () => {
    const earlier = await create('successor');
    const uid = await replace('successor');
    await expect.poll(() => fleet.health('successor')?.uid).toBe(uid);
    await expect(failCheck('successor', earlier)).rejects.toMatchObject({ code: 'not-found' });
    await failCheck('successor', uid);
    await stateOf(fleet, 'successor').toBe('unready');
  });

  it('reaches the new one while health-aggregation still sees the earlier one', async () => {
    await create('heir');
    await stateOf(fleet, 'heir').toBe('healthy');
    await stallWatch(bus, 'health-aggregation', streams.resources);
    const uid = await replace('heir');
    await vi.waitFor(() => failCheck('heir'), { timeout: 60_000 });
    await expect.poll(() => fleet.health('heir')).toMatchObject({ uid, state: 'unready' });
    expect(fleet.eventsOf('heir').filter((event) => event.uid !== uid && event.state === 'unready')).toEqual([]);
  });
});
