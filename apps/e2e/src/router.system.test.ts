import { readdirSync } from 'node:fs';
import { descendantsOf, RouterClient, startInstance, stillRunning, tempDir, untilSuspended } from '@muster/testing';
import { isInstalled, reservePort, reservePorts } from '@muster/testing/lab';
import { describe, expect, it } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { startLoadBalancer } from './support/load-balancer.ts';
import { stepsUnder } from './support/manual.ts';
import { manifest } from './support/scenarios.ts';

describe.runIf(isInstalled('haproxy'))("the router's process", () => {
  async function start(env = {}) {
    const TMPDIR = tempDir();
    const fleet = await startFleet({ services: [], processes: ['router'], env: { TMPDIR, ...env } });
    const router = await fleet.startService('router', { args: ['--http-port', '0'], ready: false });
    await router.waitForLine('"msg":"routing"');
    return { TMPDIR, router };
  }

  it('takes even a suspended HAProxy along when it is killed', async () => {
    const { router } = await start();
    const { pid } = descendantsOf(router.process.pid).find(({ command }) => /^\S*haproxy -db/.test(command));
    process.kill(pid, 'SIGSTOP');
    await untilSuspended(pid);
    await router.kill();
    await expect.poll(() => stillRunning([pid])).toEqual([]);
  });

  it('exits with 0 once the delay after SIGTERM has passed', async () => {
    const { router } = await start({ ROUTER_GRACEFUL_SHUTDOWN_DELAY: '50ms' });
    expect(await router.stop()).toEqual({ code: 0, signal: null });
  });

  it('exits with 1 on a second signal, and leaves no files', async () => {
    const { router, TMPDIR } = await start();
    // Two signals within a moment count as one.
    const again = setInterval(() => router.process.signal('SIGTERM'), 100);
    expect(await router.process.exited.finally(() => clearInterval(again))).toEqual({ code: 1, signal: null });
    expect(readdirSync(TMPDIR)).toEqual([]);
  });
});

describe.runIf(isInstalled('haproxy'))('a whole fleet with credentials, under steady load', () => {
  it("takes the place of OpenShift's router by the manual's steps and gives it back, and fails no request", async () => {
    const [[[, , service, ...words]]] = stepsUnder('docs/migrating.md', 'The OpenShift router');
    const services = ['registration', 'health-aggregation', 'membership', 'gateway'];
    const [fleet, [port, stats], old, { name, ports }] = await Promise.all([
      startFleet({ secured: true, services }),
      reservePorts(2),
      startInstance('old-router'),
      startInstance('web-1'),
    ]);
    const balancer = await startLoadBalancer({ old: old.ports.http, muster: port, stats });
    await expect.poll(() => balancer.request('web')).toBe(old.name);
    const load = balancer.load('web');
    await fleet.apply(manifest('Workload', name, { service: 'web', address: '127.0.0.1', ports }));
    await expect.poll(() => fleet.health(name)).toMatchObject({ state: 'healthy', mesh: expect.stringMatching(/./) });
    const before = fleet.health(name);

    const router = await fleet.startService(service, {
      args: [...words.map((word) => (word === '1936' ? String(stats) : word)), '--http-port', String(port)],
      env: { PATH: process.env.PATH, ROUTER_GRACEFUL_SHUTDOWN_DELAY: '1ms' },
    });
    for (const path of ['/healthz', '/healthz/ready', '/healthz/backend-http', '/metrics'])
      await expect.poll(async () => (await fetch(`http://127.0.0.1:${stats}${path}`)).status).toBe(200);
    const asRoute = { headers: { host: 'web-default.apps.example.test' } };
    expect(await new RouterClient(port).request('web', asRoute)).toMatch(/^503 /);

    await balancer.moveTo('muster');
    await expect.poll(() => balancer.tally('web')).toEqual({ [name]: 12 });
    await expect.poll(() => load.answers).toContain(name);

    await balancer.moveTo('old');
    await expect.poll(() => balancer.tally('web')).toEqual({ [old.name]: 12 });
    await router.stop();
    await load.stop();
    expect(new Set(load.answers)).toEqual(new Set([old.name, name]));
    expect(fleet.health(name)).toEqual(before);
  });

  it('fails no request while every instance is drained and replaced in turn', async () => {
    const services = ['registration', 'health-aggregation', 'membership', 'gateway'];
    const [fleet, port] = await Promise.all([startFleet({ secured: true, services }), reservePort()]);
    await fleet.startService('router', {
      args: ['--http-port', String(port), '--graceful-shutdown-delay', '0'],
      env: { PATH: process.env.PATH },
    });
    const router = new RouterClient(port);
    const resource = (kind, name, spec) => manifest(kind, name, spec, { labels: { name } });
    const workload = ({ name, ports }) => resource('Workload', name, { service: 'web', address: '127.0.0.1', ports });
    const olds = await Promise.all(['old-1', 'old-2', 'old-3'].map(startInstance));
    await fleet.apply(olds.map(workload));
    await expect.poll(async () => Object.keys(await router.tally('web')).sort()).toEqual(['old-1', 'old-2', 'old-3']);
    const load = router.load('web');

    for (const old of olds) {
      const slow = [];
      await expect
        .poll(() => slow.push(router.request('web', { path: `/slow/${old.name}` })) && old.held.length)
        .toBeGreaterThan(0);
      await fleet.apply(
        resource('Maintenance', old.name, { selector: { matchLabels: { name: old.name } }, reason: 'rollout' }),
      );
      await expect.poll(() => router.tally('web', 30)).not.toHaveProperty(old.name);
      const next = await startInstance(old.name.replace('old', 'new'));
      await fleet.apply(workload(next));
      expect((await fleet.muster(['delete', 'workload', old.name])).code).toBe(0);
      await expect.poll(() => load.answers.includes(next.name)).toBe(true);

      old.release();
      load.answers.push(...(await Promise.all(slow)));
      old.stop();
    }
    await load.stop();
    expect([...new Set(load.answers)].sort()).toEqual(['new-1', 'new-2', 'new-3', 'old-1', 'old-2', 'old-3']);
  });
});
