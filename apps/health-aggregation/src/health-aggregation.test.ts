import { randomUUID } from 'node:crypto';
import {
  agentCalls,
  apiCalls,
  commands,
  kinds,
  ServiceHealth,
  serviceSubject,
  serviceTotals,
  SetCheck,
  streams,
} from '@muster/contracts';
import { findCondition } from '@muster/domain/model';
import { call, handle, tell } from '@muster/platform/nats';
import { readOne, Store } from '@muster/platform/store';
import { fakeClock, metricIn, storeEvents, storeInJournal, subscribe } from '@muster/testing';
import { LARGE_LABELS, refuseLargeWrites, scriptedAgent, stallWatch, startAlone, ttlClaim } from '@muster/testing/bus';
import { beforeEach, describe, expect, it } from 'vitest';
import { healthAggregation } from './index.ts';

let clock, nats, service, bus, store, events;
beforeEach(async () => {
  clock = fakeClock({ isTicking: true });
  ({ nats, service, bus } = await startAlone(healthAggregation, { clock, env: { MUSTER_CLEANUP_AFTER: '10s' } }));
  ({ events } = subscribe(nats.url));
  store = new Store(bus);
  for (const kind of [kinds.Workload, kinds.Agent, kinds.Maintenance, kinds.RemediationPolicy]) store.table(kind);
  store.start();
  await expect.poll(() => store.synced).toBe(true);
});

const health = (name) => events.findLast(({ workload }) => workload === name);
const stateOf = (name) => expect.poll(() => health(name)?.state);

/** Stores a new record, as registration would. */
async function put(kind, name, { labels, ...draft }) {
  const metadata = { namespace: 'default', name, labels, uid: randomUUID(), generation: 1 };
  const key = kind.key('default', name);
  await store.table(kind).update(key, () => kind.codec.create({ metadata, ...draft }));
  return { uid: metadata.uid, position: store.table(kind).sequenceOf(key) };
}

const declare = async (name) => (await put(kinds.Workload, name, { spec: { address: '127.0.0.1' } })).uid;

/** An agent that has been welcomed, with one workload of its own name that it has reported as healthy. */
async function startAgent(name, labels = {}, managedBy = '') {
  const claim = ttlClaim(name);
  const session = { epoch: store.table(kinds.Agent).watch.epoch, number: 1 };
  await put(kinds.Agent, name, { status: { session, leaseMs: 30_000 } });
  const { position } = await put(kinds.Workload, name, {
    labels,
    spec: claim.spec,
    status: { agent: name, session, managedBy },
  });
  const welcome = { session, position, assignmentChecksum: position };
  const agent = await scriptedAgent({ nats }, name, [claim]);
  await agent.report(welcome, 1, 'passing');
  await stateOf(name).toBe('healthy');
  return { agent, welcome };
}

function setCheck(workload, status, { uid = '', ...added } = {}) {
  const request = {
    workload,
    uid,
    result: { name: 'ran', status },
    added: { manager: 'test', role: 'readiness', ...added },
  };
  return call(bus, apiCalls.setCheck, SetCheck.create({ namespace: 'default', ...request }));
}

it("ends a silent agent's session for good, and asks registration to clean up after it", async () => {
  const releases = [];
  handle(bus, bus.context.scope, apiCalls.release, (release) => (releases.push(release), {}));
  const { agent, welcome } = await startAgent('silent');
  await clock.runUntil(stateOf('silent').toBe('unknown'));
  expect(findCondition(health('silent').conditions, 'Connected').reason).toBe('LeaseExpired');
  await expect(agent.report(welcome, 2, 'passing')).rejects.toMatchObject({ code: 'session-ended' });

  await clock.runUntil(expect.poll(() => releases).not.toEqual([]));
  expect(releases[0]).toMatchObject({ agent: 'silent', session: welcome.session, workloads: ['silent'] });
});

it('cleans up a lost host that a policy selects after a day, but no declared workload', async () => {
  const releases = [];
  handle(bus, bus.context.scope, apiCalls.release, ({ workloads }) => (releases.push(...workloads), {}));
  const unhealthyConditions = [{ type: 'Connected', status: 'False', timeout: '1h' }];
  await put(kinds.RemediationPolicy, 'all', { spec: { unhealthyConditions } });
  await startAgent('declared', {}, 'manifest');
  await startAgent('host', {}, 'agent/host');
  await clock.runUntil(stateOf('host').toBe('unknown'));
  await clock.runFor(15_000);
  expect(releases).toEqual([]);

  await service.stop();
  await clock.advance(25 * 3_600_000);
  await service.restart();
  await clock.runUntil(expect.poll(() => releases).toContain('host'));
  expect(releases).not.toContain('declared');
});

it('neither asks for a complete report nor confirms a workload while its agent is sending one', async () => {
  const { agent, welcome } = await startAgent('resender', LARGE_LABELS);
  const directives = [];
  handle(agent.bus, agent.bus.context.scope, commands.directive, ({ action }) => (directives.push(action), {}));
  const beat = (assignmentChecksum) =>
    tell(agent.bus, agentCalls.heartbeat, { session: welcome.session, assignmentChecksum, sequence: 2 });
  beat(welcome.assignmentChecksum);
  await expect.poll(() => directives).toEqual(['resend']);

  const blockingReason = async () =>
    (await call(bus, apiCalls.confirm, { namespace: 'default', workload: 'resender' })).blockingReason;
  expect(await blockingReason()).toBe('');

  await refuseLargeWrites(bus, streams.journal);
  await expect(agent.report(welcome, 3, 'failing')).rejects.toThrow('JetStream refused a write');
  expect(await blockingReason()).toContain('has not been heard from');
  beat(welcome.assignmentChecksum);
  beat(welcome.assignmentChecksum + 1);
  await expect.poll(() => directives).toEqual(['resend', 'refresh']);
});

it("confirms no workload while its agent's last report, which may hold a recovery, is not stored", async () => {
  const { agent, welcome } = await startAgent('web-1', LARGE_LABELS);
  const blockingReason = async () =>
    (await call(bus, apiCalls.confirm, { namespace: 'default', workload: 'web-1' })).blockingReason;
  const workloads = [{ name: 'web-1', results: [{ name: 'up', status: 'failing', message: '' }] }];
  const report = () => call(agent.bus, agentCalls.report, { ...welcome, sequence: 2, complete: false, workloads });

  const allowWrites = await refuseLargeWrites(bus, streams.journal);
  await expect(report()).rejects.toThrow('JetStream refused a write');
  await allowWrites();
  expect(await blockingReason()).toBe('the last report of its agent web-1 is not stored yet');
  await report();
  expect(await blockingReason()).toBe('');
});

it('answers a heartbeat that comes in a report', async () => {
  const { agent, welcome } = await startAgent('web-1');
  const directives = [];
  handle(agent.bus, agent.bus.context.scope, commands.directive, ({ action }) => (directives.push(action), {}));
  const { session, assignmentChecksum } = welcome;
  const heartbeat = { session, assignmentChecksum: assignmentChecksum + 1, sequence: 1 };
  await call(agent.bus, agentCalls.report, agentCalls.report.request.create({ session, sequence: 2, heartbeat }));
  await expect.poll(() => directives).toEqual(['refresh']);
});

it('asks no agent to repeat what an earlier leader stored, but for one whose workload is to be repaired', async () => {
  const { agent, welcome } = await startAgent('web-1');
  const directives = [];
  handle(agent.bus, agent.bus.context.scope, commands.directive, ({ action }) => (directives.push(action), {}));
  const beat = (assignmentChecksum) =>
    tell(agent.bus, agentCalls.heartbeat, { session: welcome.session, assignmentChecksum, sequence: 1 });
  await service.restart();
  beat(welcome.assignmentChecksum);
  beat(welcome.assignmentChecksum + 1);
  await expect.poll(() => directives).toEqual(['refresh']);
  const confirm = () => call(bus, apiCalls.confirm, { namespace: 'default', workload: 'web-1' });
  expect((await confirm()).blockingReason).toContain('has not been heard from');
  await expect.poll(() => directives).toEqual(['refresh', 'resend']);

  await bus.manager.streams.delete(streams.health.name);
  await service.restart();
  beat(welcome.assignmentChecksum);
  await expect.poll(() => directives).toEqual(['refresh', 'resend', 'resend']);
});

it("corrects totals that an earlier leader's late write has put back", async () => {
  await startAgent('web-1');
  const key = serviceSubject('default', 'web');
  const totals = () => readOne(bus, serviceTotals, key);
  await expect.poll(totals).toMatchObject({ routable: 1 });
  const late = { ...(await totals()), routable: 7 };
  await storeInJournal(bus, [{ key, data: ServiceHealth.encode(late) }]);
  await expect.poll(totals).toMatchObject({ routable: 1, revision: late.revision + 1 });
});

it('waits longer for the first report of an agent with many workloads', async () => {
  const session = { epoch: store.table(kinds.Agent).watch.epoch, number: 1 };
  for (const [name, length] of Object.entries({ many: 1000, few: 1 })) {
    const claims = Array.from({ length }, (_, i) => ({ name: `${name}-${i}` }));
    await put(kinds.Agent, name, { spec: { claims }, status: { session, leaseMs: 30_000 } });
    await put(kinds.Workload, name, { spec: ttlClaim(name).spec, status: { agent: name, session } });
  }
  await declare('later');
  await stateOf('later').toBe('healthy');
  await clock.advance(1100);
  await stateOf('few').toBe('unknown');
  expect(health('many')).toBeUndefined();
  await clock.advance(5000);
  await stateOf('many').toBe('unknown');
});

it('stores the totals of many services in few writes', async () => {
  const totals = Array.from({ length: 400 }, (_, i) => ({
    key: serviceSubject('default', `s-${i}`),
    data: ServiceHealth.encode(ServiceHealth.create({ namespace: 'default', service: `s-${i}`, total: 1 })),
  }));
  await storeInJournal(bus, totals);
  await expect.poll(() => readOne(bus, serviceTotals, totals.at(-1).key)).toMatchObject({ total: 0 });
  expect((await bus.manager.streams.info(streams.journal.name)).state.last_seq).toBeLessThan(50);
});

it('counts and drops messages that do not decode', async () => {
  const { agent, welcome } = await startAgent('web-1');
  const { uid, revision } = health('web-1');
  const subjects = [
    'agent.default.web-1.report',
    'agent.default.web-1.heartbeat',
    'journal.health',
    'resource.workloads.default.web-1',
  ];
  for (const subject of subjects) bus.connection.publish(`muster.v1.${subject}`, Uint8Array.of(255, 255, 255));
  const metrics = async () => (await fetch(`${service.url}/metrics`)).text();
  await expect.poll(async () => metricIn(await metrics(), 'muster_bus_dropped_messages_total')).toBe(4);
  await agent.report(welcome, 2, 'failing');
  await expect.poll(() => health('web-1')).toMatchObject({ state: 'unready', uid, revision: revision + 1 });
});

it('tries each maintenance on the workloads that it may select, and not on the namespace', async () => {
  const numbers = Array.from({ length: 120 }, (_, i) => i);
  const labelsOf = (i) => ({ env: 'prod', rack: `r${i}` });
  await Promise.all(
    numbers.map((i) => put(kinds.Workload, `w-${i}`, { labels: labelsOf(i), spec: { service: `s${i}` } })),
  );
  const ways = [
    (i) => ({ workloads: [`w-${i}`, `absent-${i}`] }),
    (i) => ({ selector: { matchLabels: labelsOf(i) } }),
    (i) => ({ service: `s${i}` }),
    () => ({ selector: { matchExpressions: [{ key: 'rack', operator: 'In', values: ['r118', 'r119'] }] } }),
  ];
  await Promise.all(numbers.slice(0, 60).map((i) => put(kinds.Maintenance, `m-${i}`, { spec: ways[i % 4](i) })));
  const drained = () => numbers.filter((i) => health(`w-${i}`)?.state === 'maintenance').length;
  const counts = () =>
    [...store.table(kinds.Maintenance).values()].reduce((sum, { status }) => sum + status.workloads, 0);
  const tries = async () =>
    metricIn(await (await fetch(`${service.url}/metrics`)).text(), 'muster_maintenance_tries_total');
  await expect.poll(() => [drained(), counts()]).toEqual([45 + 2, 45 + 15 * 2]);
  expect(await tries()).toBeLessThan(6 * numbers.length);

  await service.restart();
  await call(bus, apiCalls.delete(kinds.Maintenance), {
    namespace: 'default',
    name: 'm-11',
    options: { takeOver: true },
  });
  await expect.poll(() => health('w-119').reason).toBe('maintenance m-15');
  await put(kinds.Workload, 'w-118', { spec: { service: 's118' } });
  await expect.poll(() => [drained(), counts()]).toEqual([45 + 1, 45 + 14]);
  expect(await tries()).toBeLessThan(6 * numbers.length);
});

describe('an added check', () => {
  it("expires although an earlier leader's late write brought it", async () => {
    await declare('late');
    await stateOf('late').toBe('healthy');
    const event = health('late');
    const added = { manager: 'cron', role: 'readiness', ttl: '10s' };
    const conditions = [...event.conditions, { type: 'check/ran', status: 'True', reason: 'Passing', added }];
    await storeEvents(bus, [{ ...event, conditions }]);
    await clock.runUntil(expect.poll(() => health('late').reason).toBe('ran: not set again within 10s'));
  });

  it('is refused if it was meant for an earlier workload of that name', async () => {
    const earlier = await declare('successor');
    const uid = await declare('successor');
    await expect.poll(() => health('successor')?.uid).toBe(uid);
    await expect(setCheck('successor', 'failing', { uid: earlier })).rejects.toMatchObject({ code: 'not-found' });
    await setCheck('successor', 'failing', { uid });
    await stateOf('successor').toBe('unready');
  });

  it('reaches a workload that was made anew while the service still sees the earlier one', async () => {
    await declare('replaced');
    await stateOf('replaced').toBe('healthy');
    await stallWatch(bus, 'health-aggregation', streams.resources);
    const uid = await declare('replaced');
    await expect.poll(() => setCheck('replaced', 'failing')).toEqual({});
    await expect.poll(() => health('replaced')).toMatchObject({ uid, state: 'unready' });
    expect(events.filter((event) => event.uid !== uid && event.state === 'unready')).toEqual([]);
  });
});

it('refuses an added check that is wrong, or one too many, and names the cure', async () => {
  const uid = await declare('db-1');
  const set = (name, more = {}) => {
    const usual = { result: { name, status: 'passing' }, added: { manager: 'cron', role: 'advisory' } };
    return call(
      bus,
      apiCalls.setCheck,
      SetCheck.create({ namespace: 'default', workload: 'db-1', uid, ...usual, ...more }),
    );
  };
  await expect(set('a b')).rejects.toThrow('"a b" is not a name for a check; use up to 63');
  await expect(set('a', { result: { name: 'a', status: 'fine' } })).rejects.toThrow('"fine" is not a result');
  await expect(set('a', { added: { role: 'boss' } })).rejects.toThrow('"boss" is not a role');
  await expect(set('a', { added: { ttl: '0s' } })).rejects.toThrow('use a duration above zero');
  await expect(set('a', { remove: true })).rejects.toThrow('has no added check named a');
  for (let index = 0; index < 64; index++) await set(`c-${index}`);
  await expect(set('a')).rejects.toThrow('has 64 added checks, which is the most; remove one');
});
