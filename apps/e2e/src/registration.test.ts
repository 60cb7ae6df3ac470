import { commands } from '@muster/contracts';
import { handle } from '@muster/platform/nats';
import { startHttpServer } from '@muster/testing';
import { beforeAll, describe, expect, it } from 'vitest';
import { applyOver, connectTo } from './support/bus.ts';
import { startFleet } from './support/fleet.ts';
import {
  conditionOf,
  manifest,
  outlastALease,
  quick,
  read,
  scriptedAgent,
  stateOf,
  steadyAgents,
  ttlClaim,
} from './support/scenarios.ts';

let fleet;
let bus;
let web;
beforeAll(async () => {
  [fleet, web] = await Promise.all([startFleet(), startHttpServer({ '/down': 503 })]);
  bus = await connectTo(fleet.nats);
  // Each test's agents fall silent when it ends.
  await steadyAgents(fleet, 12);
});

const get = (path) => ({ httpGet: { path, port: web.port, host: '127.0.0.1' } });

describe('sessions', () => {
  it('ignore a late report of an old session, and a late one of their own', async () => {
    const agent = await scriptedAgent(fleet, 'late', [ttlClaim('late')]);
    const old = await agent.hello();
    await agent.report(old, 1, 'passing');
    const current = await agent.hello({ instance: 'restarted' });
    agent.beat(current);
    await agent.report(current, 2, 'warning');

    await expect(agent.report(old, 2, 'failing')).rejects.toMatchObject({ code: 'session-ended' });
    await agent.report(current, 1, 'failing');
    await expect(agent.hello({ previous: old.session, renew: true })).rejects.toMatchObject({ code: 'superseded' });
    await agent.report(current, 3, 'passing');
    // The old session's lease would have ended by now.
    await outlastALease(fleet, 'late-canary');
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
      ['twin-a', 'twin-b'].map((name) => scriptedAgent(fleet, name, [ttlClaim(name, { cleanupAfter: '3s' })])),
    );
    const old = await a.hello();
    a.beat(old);
    const welcome = await a.hello({ instance: 'restarted' });
    await a.report(welcome, 1, 'passing');
    // It stops straight after its hello.
    await b.hello();
    await stateOf(fleet, 'twin-a').toBe('unknown');
    await expect(a.report(welcome, 2, 'passing')).rejects.toMatchObject({ code: 'session-ended' });
    for (const name of ['twin-a', 'twin-b']) await stateOf(fleet, name).toBe('removed');
  });

  it('keep the workloads of an agent that is on the bus without a session, until it is gone', async () => {
    const agent = await scriptedAgent(fleet, 'stranded', [ttlClaim('stranded', { cleanupAfter: '0s' })]);
    const own = await connectTo(fleet.nats, { namespace: 'default', name: 'stranded' });
    const running = own.context.scope.child();
    let pings = 0;
    handle(own, running, commands.ping, () => (pings++, {}));
    await agent.report(await agent.hello(), 1, 'passing');
    await expect.poll(() => pings).toBeGreaterThan(1);
    expect(fleet.health('stranded').state).toBe('unknown');
    await running.end();
    await stateOf(fleet, 'stranded').toBe('removed');
  });

  it('keep a workload whose agent returns between the end of its lease and its cleanup', async () => {
    const agent = await scriptedAgent(fleet, 'back', [ttlClaim('back', { cleanupAfter: '3s' })]);
    const old = await agent.hello();
    await agent.report(old, 1, 'passing');
    await expect.poll(() => conditionOf(fleet.health('back'), 'Connected')?.status).toBe('False');
    const current = await agent.hello({ previous: old.session, renew: true });
    agent.beat(current);
    await agent.report(current, 1, 'passing');
    await outlastALease(fleet, 'back-canary');
    expect(
      fleet
        .eventsOf('back')
        .slice(-3)
        .map(({ state }) => state),
    ).toEqual(['healthy', 'unknown', 'healthy']);
  });
});

describe('groups', () => {
  const group = (name, template = {}, checks = [quick('ready', get('/'))]) =>
    manifest('WorkloadGroup', name, { template: { service: name, ...template }, checks });

  it("carry edits to live workloads, as an agent's new labels are carried", async () => {
    const name = 'shop-192.0.2.10';
    const config = (labels) => ({ name: 'shop', workloads: [{ group: 'shop', address: '192.0.2.10', labels }] });
    await applyOver(bus, group('shop', { labels: { tier: 'a', app: 'shop' } }));
    const agent = await fleet.startAgent(config({ tier: 'b' }));
    await expect.poll(() => fleet.health(name)).toMatchObject({ state: 'healthy', labels: { tier: 'b', app: 'shop' } });
    const { uid } = fleet.health(name);
    await expect.poll(async () => (await read(fleet, 'workloadgroups', 'shop')).status.workloads).toBe(1);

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

  it('take their workloads with them, and bring them back with their last results', async () => {
    const name = 'mail-192.0.2.10-net-1';
    const mail = group('mail', {}, [quick('ready', { ...get('/down'), periodSeconds: 3600 })]);
    const workloads = [{ group: 'mail', address: '192.0.2.10', network: 'net-1', locality: 'eu/eu-1' }];
    const agent = await fleet.startAgent({ name: 'mail', workloads });
    await agent.waitForLine('there is no WorkloadGroup default/mail');
    await applyOver(bus, mail);
    await expect
      .poll(() => fleet.health(name))
      .toMatchObject({ state: 'unready', locality: 'eu/eu-1', network: 'net-1' });

    await fleet.muster(['delete', 'workloadgroup', 'mail']);
    await stateOf(fleet, name).toBe('removed');
    await applyOver(bus, mail);
    await expect.poll(() => fleet.health(name)).toMatchObject({ state: 'unready', reason: 'ready: HTTP 503' });
  });
});

describe('ownership', () => {
  it("lets a writer add a check to another's workload, and nothing else", async () => {
    await fleet.startAgent({ name: 'owner', workloads: [{ name: 'owned', service: 'web', address: '192.0.2.1' }] });
    await stateOf(fleet, 'owned').toBe('healthy');
    const mine = manifest('Workload', 'owned', { service: 'web', address: '192.0.2.12' });
    await expect(fleet.apply([manifest('Workload', 'bystander', { address: '192.0.2.3' }), mine])).rejects.toThrow(
      'is managed by agent/owner',
    );
    expect(await read(fleet, 'workloads', 'bystander')).toBeUndefined();
    expect(await fleet.muster(['delete', 'workload', 'owned'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('--take-over'),
    });

    expect(
      (await fleet.muster(['check', 'fail', 'owned', 'edge', '--manager', 'lb', '--message', 'timed out'])).code,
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
    await expect.poll(() => fleet.health('owned')).toMatchObject({ address: '192.0.2.12', agent: '' });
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

    await agent.kill();
    await expect.poll(() => fleet.health('checked')).toMatchObject({ agent: '', routable: false });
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
    await fleet.muster(['delete', 'workload', 'again']);
    await stateOf(fleet, 'again').toBe('removed');
    await applyOver(bus, entry('again', 'true'));
    await stateOf(fleet, 'again').toBe('unready');
  });
});
