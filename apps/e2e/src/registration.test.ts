import { commands, kinds } from '@muster/contracts';
import { handle } from '@muster/platform/nats';
import { deleteResource } from '@muster/platform/store';
import { fakeClock, startHttpServer } from '@muster/testing';
import { applyOver, connectTo, manifest, scriptedAgent, ttlClaim } from '@muster/testing/bus';
import { beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { conditionOf, outlastALease, quick, read, stateOf } from './support/scenarios.ts';

const CORE = ['registration', 'health-aggregation'];

let fleet;
let bus;
let web;
let clock;
beforeAll(async () => void (web = await startHttpServer({ '/down': 503 })));

/** Each test has a fleet of its own, since the agents that earlier tests left would make a mass silence. */
function withFleetOf(services) {
  beforeEach(async () => {
    clock = fakeClock({ isTicking: true });
    fleet = await startFleet({ services, clock });
    bus = await connectTo(fleet.nats);
  });
}

const get = (path) => ({ httpGet: { path, port: web.port, host: '127.0.0.1' } });
const remove = (kind, name) => deleteResource(bus, kind, { namespace: 'default', name });

describe('sessions', () => {
  withFleetOf(CORE);

  it('ignore a late report of an old session, and a late one of their own', async () => {
    const agent = await scriptedAgent(fleet, 'late', [ttlClaim('late')]);
    const old = await agent.hello();
    await agent.report(old, 1, 'passing');
    const current = await agent.hello({ instance: 'restarted' });
    agent.beat(current);
    await agent.report(current, 2, 'warning');

    await expect(agent.report(old, 2, 'failing')).rejects.toMatchObject({ code: 'session-ended' });
    await agent.report(current, 1, 'failing');
    await agent.report(current, 3, 'passing');
    // The old session's lease would have ended by now.
    await outlastALease(fleet);
    expect(
      fleet
        .eventsOf('late')
        .map(({ state }) => state)
        .filter((state) => state !== 'unknown'),
    ).toEqual(['healthy', 'degraded', 'healthy']);
    expect(fleet.health('late').state).toBe('healthy');
  });

  it('expire for good, are not kept alive by an old one, and are cleaned up for each agent at one address', async () => {
    const [a, b] = await Promise.all(
      ['twin-a', 'twin-b'].map((name) => scriptedAgent(fleet, name, [ttlClaim(name, { cleanupAfter: '20s' })])),
    );
    const old = await a.hello();
    a.beat(old);
    const welcome = await a.hello({ instance: 'restarted' });
    await a.report(welcome, 1, 'passing');
    // It stops straight after its hello.
    await b.hello();
    await clock.runUntil(expect.poll(() => conditionOf(fleet.health('twin-a'), 'Connected')?.status).toBe('False'));
    expect(fleet.eventsOf('twin-a').map(({ state }) => state)).toContain('unknown');
    await expect(a.report(welcome, 2, 'passing')).rejects.toMatchObject({ code: 'session-ended' });
    for (const name of ['twin-a', 'twin-b']) await clock.runUntil(stateOf(fleet, name).toBe('removed'));
  });

  it('keep the workloads of an agent that is on the bus without a session, until it is gone', async () => {
    const agent = await scriptedAgent(fleet, 'stranded', [ttlClaim('stranded', { cleanupAfter: '0s' })]);
    const running = agent.bus.context.scope.child();
    let pings = 0;
    handle(agent.bus, running, commands.ping, () => (pings++, {}));
    await agent.report(await agent.hello(), 1, 'passing');
    await clock.runUntil(expect.poll(() => pings).toBeGreaterThan(1));
    await stateOf(fleet, 'stranded').toBe('unknown');
    await running.end();
    await clock.runUntil(stateOf(fleet, 'stranded').toBe('removed'));
  });

  it('keep a workload whose agent returns between the end of its lease and its cleanup', async () => {
    const agent = await scriptedAgent(fleet, 'back', [ttlClaim('back', { cleanupAfter: '30s' })]);
    const old = await agent.hello();
    await agent.report(old, 1, 'passing');
    await clock.runUntil(expect.poll(() => conditionOf(fleet.health('back'), 'Connected')?.status).toBe('False'));
    const current = await agent.hello({ previous: old.session, renew: true });
    agent.beat(current);
    await agent.report(current, 1, 'passing');
    await outlastALease(fleet);
    expect(
      fleet
        .eventsOf('back')
        .slice(-3)
        .map(({ state }) => state),
    ).toEqual(['healthy', 'unknown', 'healthy']);
  });
});

describe('groups', () => {
  withFleetOf([...CORE, 'gateway']);

  const group = (name, template = {}, checks = [quick('ready', get('/'))]) =>
    manifest('WorkloadGroup', name, { template: { service: name, ...template }, checks });

  it("carry edits to live workloads, as an agent's new labels are carried", async () => {
    const name = 'shop-192.0.2.10';
    const config = (labels) => ({ name: 'shop', workloads: [{ group: 'shop', address: '192.0.2.10', labels }] });
    await applyOver(bus, group('shop', { labels: { tier: 'a', app: 'shop' } }));
    const agent = await fleet.startAgent(config({ tier: 'b' }));
    await expect.poll(() => fleet.health(name)).toMatchObject({ state: 'healthy', labels: { tier: 'b', app: 'shop' } });
    const { uid } = fleet.health(name);

    await applyOver(bus, group('shop', { labels: { team: 'x' }, weight: 5 }, [quick('ready', get('/down'))]));
    await expect.poll(() => fleet.health(name)).toMatchObject({ uid, state: 'unready', weight: 5 });
    agent.reload(config({ tier: 'c' }));
    await expect.poll(() => fleet.health(name).labels).toEqual({ team: 'x', tier: 'c' });

    await applyOver(bus, group('shop', { service: 'store' }));
    await expect.poll(() => fleet.health(name)).toMatchObject({ service: 'store', state: 'healthy' });
    expect(fleet.health(name).uid).not.toBe(uid);
    expect(fleet.eventsOf(name).findLast((event) => event.uid === uid)).toMatchObject({
      service: 'shop',
      state: 'removed',
    });
  });

  it('take their workloads with them only by force, and bring them back with their last results', async () => {
    const name = 'mail-192.0.2.10-net-1';
    const mail = group('mail', {}, [quick('ready', { ...get('/down'), periodSeconds: 3600 })]);
    const workloads = [{ group: 'mail', address: '192.0.2.10', network: 'net-1', locality: 'eu/eu-1' }];
    const agent = await fleet.startAgent({ name: 'mail', workloads });
    await agent.waitForLine('there is no WorkloadGroup default/mail');
    await applyOver(bus, mail);
    await expect
      .poll(() => fleet.health(name))
      .toMatchObject({ state: 'unready', locality: 'eu/eu-1', network: 'net-1' });

    await expect(fleet.client().delete(kinds.WorkloadGroup, { namespace: 'default', name: 'mail' })).rejects.toThrow(
      `would remove its workloads (${name}); take them out of their agents' files, or use --force`,
    );
    expect(await fleet.muster(['delete', 'group', 'mail', '--force'])).toMatchObject({ code: 0 });
    await stateOf(fleet, name).toBe('removed');
    await applyOver(bus, mail);
    await expect
      .poll(() => fleet.health(name))
      .toMatchObject({ state: 'unready', reason: `ready: HTTP 503 (127.0.0.1:${web.port})` });
  });

  it('lose a workload that is taken over, whose agent goes on reporting', async () => {
    await applyOver(bus, group('news', { ports: { http: web.port } }, [quick('ready', get('/'))]));
    const checks = [quick('open', { tcpSocket: { port: 'http' } })];
    const config = { name: 'news', workloads: [{ group: 'news', name: 'news-1', address: '127.0.0.1', checks }] };
    const agent = await fleet.startAgent(config);
    await stateOf(fleet, 'news-1').toBe('healthy');
    const seen = fleet.eventsOf('news-1').length;
    const declare = (spec) => {
      const body = { spec: { service: 'news', address: '127.0.0.1', ports: { http: web.port }, ...spec } };
      return fleet.client().apply(kinds.Workload, { namespace: 'default', name: 'news-1' }, body, { takeOver: true });
    };

    await declare({ weight: 7 });
    await expect.poll(() => fleet.health('news-1')).toMatchObject({ weight: 7, agent: 'news' });
    expect(fleet.eventsOf('news-1').slice(seen)).toMatchObject([{ state: 'healthy' }]);
    await expect(declare({ ports: {} })).rejects.toThrow(/agent news could not go on reporting.*http/);

    await remove(kinds.WorkloadGroup, 'news');
    await deleteResource(bus, kinds.Agent, { namespace: 'default', name: 'news' });
    await stateOf(fleet, 'news-1').toBe('unknown');
    await agent.stop();
    await fleet.startAgent(config);
    await stateOf(fleet, 'news-1').toBe('healthy');
    expect(fleet.health('news-1').conditions.map(({ type }) => type)).toContain('check/ready');
    await declare({ checks: [quick('own', get('/down'))] });
    await expect.poll(() => fleet.health('news-1')).toMatchObject({ state: 'unready', agent: 'news' });
  });
});

describe('ownership', () => {
  withFleetOf([...CORE, 'gateway']);

  it("lets a writer add a check to another's workload, and nothing else", async () => {
    await fleet.startAgent({ name: 'owner', workloads: [{ name: 'owned', service: 'web', address: '192.0.2.1' }] });
    await stateOf(fleet, 'owned').toBe('healthy');
    const mine = manifest('Workload', 'owned', { service: 'web', address: '192.0.2.12' });
    const input = JSON.stringify([manifest('Workload', 'bystander', { address: '192.0.2.3' }), mine]);
    await expect.poll(() => read(fleet, 'workloads', 'owned')).toBeDefined();
    expect(await fleet.muster(['apply', '-f', '-'], { input })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('is managed by agent/owner'),
    });
    expect(await read(fleet, 'workloads', 'bystander')).toBeUndefined();
    expect(await fleet.muster(['delete', 'workload', 'owned'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('--take-over'),
    });

    expect(
      (
        await fleet.muster([
          'check',
          'fail',
          'owned',
          'edge',
          '--role=readiness',
          '--manager',
          'lb',
          '--message',
          'timed out',
        ])
      ).code,
    ).toBe(0);
    await expect
      .poll(() => fleet.health('owned'))
      .toMatchObject({ state: 'unready', reason: 'edge: timed out', address: '192.0.2.1' });
    expect(await fleet.muster(['check', 'pass', 'owned', 'edge'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('lb added the check'),
    });
    await fleet.muster(['check', 'remove', 'owned', 'edge', '--manager', 'lb']);
    await stateOf(fleet, 'owned').toBe('healthy');

    await fleet.apply(mine, { takeOver: true });
    await expect.poll(() => fleet.health('owned')).toMatchObject({ address: '192.0.2.12', agent: 'owner' });
    expect((await read(fleet, 'workloads', 'owned')).status.managedBy).toBe('manifest');
  });

  it('fails an added check that is not set again in time', async () => {
    await applyOver(bus, manifest('Workload', 'cron', { service: 'cron', address: '192.0.2.1' }));
    await fleet.muster(['check', 'pass', 'cron', 'Ran_OK', '--ttl', '300ms', '--role', 'liveness']);
    await expect
      .poll(() => fleet.health('cron'))
      .toMatchObject({ state: 'dead', reason: 'Ran_OK: not set again within 300ms' });
  });
});

describe("Istio's entries", () => {
  withFleetOf([...CORE, 'gateway']);

  const entry = (name, enabled) => ({
    apiVersion: 'networking.istio.io/v1',
    kind: 'WorkloadEntry',
    metadata: { name, annotations: enabled === undefined ? {} : { 'proxy.istio.io/health-checks-enabled': enabled } },
    spec: { address: '192.0.2.20', labels: { app: 'reviews' } },
  });

  it('are routed by the health-checks annotation, and keep all but their results when the agent goes', async () => {
    await fleet.apply([entry('checked', 'true'), entry('advised', 'false'), entry('plain')]);
    await expect
      .poll(() => fleet.health('checked'))
      .toMatchObject({ service: 'reviews', state: 'unknown', routable: false });
    await stateOf(fleet, 'plain').toBe('healthy');
    const before = await Promise.all(['checked', 'plain'].map((name) => read(fleet, 'workloads', name)));

    const workloads = [
      { workload: 'checked', checks: [quick('ready', get('/'))] },
      { workload: 'advised', checks: [quick('ready', get('/down'))] },
      { workload: 'plain', checks: [quick('ready', get('/down'))] },
      { workload: 'absent' },
    ];
    const agent = await fleet.startAgent({ name: 'istio-vm', workloads });
    await agent.waitForLine('there is no Workload default/absent');
    await expect.poll(() => fleet.health('checked').routable).toBe(true);
    expect(
      fleet
        .eventsOf('checked')
        .filter((event) => event.routable && conditionOf(event, 'check/ready')?.status !== 'True'),
    ).toEqual([]);
    await expect.poll(() => conditionOf(fleet.health('advised'), 'Ready').status).toBe('False');

    await agent.stop();
    await clock.runUntil(expect.poll(() => fleet.health('checked')).toMatchObject({ agent: '', routable: false }));
    expect(conditionOf(fleet.health('checked'), 'Ready').status).toBe('Unknown');
    expect(fleet.eventsOf('advised').every(({ routable }) => routable)).toBe(true);
    expect((await read(fleet, 'workloads', 'checked')).spec).toEqual(before[0].spec);
    expect((await read(fleet, 'workloads', 'plain')).metadata).toEqual(before[1].metadata);
    expect(await read(fleet, 'workloads', 'absent')).toBeUndefined();
  });

  it('get the latest verdict again when they are made anew', async () => {
    await applyOver(bus, entry('again', 'true'));
    await fleet.startAgent({
      name: 'again',
      workloads: [{ workload: 'again', checks: [quick('ready', { ...get('/down'), periodSeconds: 3600 })] }],
    });
    await stateOf(fleet, 'again').toBe('unready');
    await remove(kinds.Workload, 'again');
    await stateOf(fleet, 'again').toBe('removed');
    await applyOver(bus, entry('again', 'true'));
    await stateOf(fleet, 'again').toBe('unready');
  });
});
