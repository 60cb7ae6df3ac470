import { Reporter } from '@muster/agent/session';
import { Claim, commands, Directive, Heartbeat, Report } from '@muster/contracts';
import { MusterError } from '@muster/contracts/core';
import { fields } from '@muster/domain/manifests';
import { Bus, call, tell } from '@muster/platform/nats';
import { fakeClock, startProxy, testContext } from '@muster/testing';
import { beforeEach, expect, it, vi } from 'vitest';
import { applyOver, connectTo } from './support/bus.ts';
import { startFleet } from './support/fleet.ts';

let fleet, service, clock;
beforeEach(async () => {
  clock = fakeClock({ isTicking: true });
  fleet = await startFleet({ services: ['registration', 'health-aggregation'], clock });
  service = await connectTo(fleet.nats);
});

const stateOf = (name) => () => fleet.health(name)?.state;
const checks = [fields.check.parse({ name: 'up', ttl: '1h' })];

/** A reporter for one workload of its own name, with a record of what it sends. */
async function start(name, { nats = fleet.nats, claim = {}, clock: own = clock, isWelcomed = true } = {}) {
  const identity = { namespace: 'default', name };
  const [reports, heartbeats] = [[], []];
  const overhear = (method, codec, list) =>
    service.connection.subscribe(`muster.v1.agent.default.${name}.${method}`, {
      callback: (_, { data }) => list.push(codec.decode(data)),
    });
  overhear('report', Report, reports);
  overhear('heartbeat', Heartbeat, heartbeats);
  await service.connection.flush();

  let result = { name: 'up', status: 'passing', message: '' };
  const workloads = {
    assign: vi.fn(),
    resultsOf: () => [result],
    runChecks: async () => [result],
    setTtlCheck: () => Promise.reject(new MusterError('invalid', 'not here')),
    dismissed: vi.fn(),
  };
  const claims = [Claim.create({ name, spec: { checks }, ...claim })];
  const reporter = new Reporter(
    new Bus(testContext('agent', own), { url: nats.url, identity }),
    { claims, serviceAccount: '', version: '' },
    workloads,
  );
  if (isWelcomed) await expect.poll(() => reporter.problem).toBeUndefined();
  const set = (status) => reporter.report(name, (result = { ...result, status }));
  const direct = (action, session = reports.at(-1).session) =>
    tell(service, commands.directive, Directive.create({ session, action }), identity);
  return { reporter, workloads, identity, reports, heartbeats, set, direct };
}

it('sends a complete report, then changes alone, and heartbeats that name the last one stored', async () => {
  const { reports, heartbeats, set } = await start('plain');
  await expect.poll(stateOf('plain')).toBe('healthy');
  set('warning');
  set('failing');
  await expect.poll(stateOf('plain')).toBe('unready');
  await expect.poll(() => heartbeats.at(-1)?.sequence).toBe(2);
  expect(reports[0]).toMatchObject({ sequence: 1, complete: true });
  expect(reports.at(-1)).toMatchObject({ sequence: 2, complete: false });
});

it('puts a heartbeat that is nearly due in a report, and sends the next an interval later', async () => {
  const env = { MUSTER_HEARTBEAT_INTERVAL: '1m', MUSTER_LEASE: '5m' };
  fleet = await startFleet({ services: ['registration', 'health-aggregation'], clock, env });
  service = await connectTo(fleet.nats);
  const own = fakeClock();
  const { reports, heartbeats, set } = await start('busy', { clock: own });
  const change = async (afterMs, status, state) => {
    await own.advance(afterMs);
    set(status);
    await expect.poll(stateOf('busy')).toBe(state);
    await service.connection.flush();
  };
  await change(29_000, 'failing', 'unready');
  await change(1000, 'passing', 'healthy');
  await change(59_000, 'failing', 'unready');
  expect([reports.map(({ heartbeat }) => heartbeat?.sequence), heartbeats]).toEqual([[undefined, undefined, 2, 3], []]);
  await own.advance(60_000);
  await expect.poll(() => heartbeats).toHaveLength(1);
});

it('obeys resend, refresh and renew, but not those for another session', async () => {
  const { workloads, reports, direct } = await start('directed');
  const { session } = reports[0];
  direct('renew', { ...session, number: session.number + 1000 });
  direct('resend');
  await expect.poll(() => reports.at(-1)).toMatchObject({ session, sequence: 2, complete: true });
  direct('refresh');
  await expect.poll(() => reports.at(-1)).toMatchObject({ session, sequence: 3, complete: true });
  expect(workloads.assign).toHaveBeenCalledTimes(2);
  direct('renew');
  await expect.poll(() => reports.at(-1).session.number).toBeGreaterThan(session.number);
  expect(reports.at(-1)).toMatchObject({ sequence: 1, complete: true });
});

it('answers commands and passes on their failures, but leaves those for another session to its holder', async () => {
  const { identity: to, reports } = await start('commanded');
  const { session } = reports[0];
  const request = { session, workload: 'commanded', check: '' };
  expect(await call(service, commands.runChecks, request, { to })).toMatchObject({ results: [{ name: 'up' }] });
  const setting = call(service, commands.setTtlCheck, commands.setTtlCheck.request.create(request), { to });
  await expect(setting).rejects.toMatchObject({ code: 'invalid', message: 'not here' });
  const stray = { ...request, session: { ...session, number: 0 } };
  await expect(call(service, commands.runChecks, stray, { to, timeoutMs: 200 })).rejects.toThrow('did not answer');
});

it('delivers a change whose report was lost with the connection', async () => {
  const proxy = await startProxy(fleet.nats);
  const { set } = await start('cut', { nats: proxy });
  proxy.cut();
  set('failing');
  await new Promise(setImmediate);
  proxy.disconnect();
  proxy.heal();
  await expect.poll(stateOf('cut')).toBe('unready');
});

it('starts a new session when its lease has run out, and tells what changed meanwhile', async () => {
  const proxy = await startProxy(fleet.nats);
  const { reports, set } = await start('lapsed', { nats: proxy, claim: { spec: { checks, cleanupAfter: '1h' } } });
  proxy.cut();
  set('warning');
  await clock.runUntil(expect.poll(stateOf('lapsed')).toBe('unknown'));
  proxy.heal();
  await expect.poll(stateOf('lapsed')).toBe('degraded');
  expect(reports.at(-1).session.number).toBeGreaterThan(reports[0].session.number);
});

it('keeps the lease of its name after a restart, for as long as it waits for registration', async () => {
  const proxy = await startProxy(fleet.nats);
  await Promise.all(['restarted', 'gone'].map((name) => start(name, { nats: proxy })));
  await fleet.service('registration').stop();
  const { reporter } = await start('restarted', { isWelcomed: false });
  proxy.cut();
  await clock.runUntil(expect.poll(stateOf('gone')).toBe('unknown'));
  await clock.runFor(5000);
  await fleet.service('registration').restart();
  await clock.runUntil(expect.poll(() => reporter.problem).toBeUndefined());
  expect(fleet.eventsOf('restarted').filter(({ previousState }) => previousState === 'healthy')).toEqual([]);
});

it('keeps asking for a claim that is refused', async () => {
  const { reporter, workloads } = await start('early', { claim: { group: 'late' } });
  await clock.runFor(1000);
  await expect.poll(() => workloads.assign.mock.calls.length).toBeGreaterThan(1);
  expect(reporter.refusedClaims).toBe(1);
  await applyOver(service, { kind: 'WorkloadGroup', metadata: { name: 'late' }, spec: { template: {} } });
  await clock.runFor(5000);
  await expect.poll(stateOf('early')).toBe('healthy');
  expect(reporter.refusedClaims).toBe(0);
});

it('sends a report again until a service is there to store it', async () => {
  const { reports, set } = await start('patient');
  await fleet.service('health-aggregation').stop();
  set('failing');
  await expect.poll(() => reports.filter(({ sequence }) => sequence === 2).length).toBeGreaterThan(0);
  await fleet.service('health-aggregation').restart();
  await expect.poll(stateOf('patient')).toBe('unready');
});
