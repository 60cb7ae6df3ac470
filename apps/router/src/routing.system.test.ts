import { readdirSync } from 'node:fs';
import { Agent } from 'node:http';
import { join } from 'node:path';
import { RouterClient, startPublisher, tempDir } from '@muster/testing';
import { isInstalled, reservePort } from '@muster/testing/lab';
import { beforeEach, describe, expect, it } from 'vitest';
import { runCommands } from './haproxy/socket.ts';
import { haproxies, REMOVED, SILENT, startBackends, startRouter, UNREADY } from './test/router.ts';

describe.runIf(isInstalled('haproxy'))('the router', () => {
  let nats, router, put, a, b, tcpPort, TMPDIR;
  beforeEach(async () => {
    ({ nats, put, a, b } = await startBackends());
    [tcpPort, TMPDIR] = [await reservePort(), tempDir()];
    router = await startRouter(nats, { env: { TMPDIR }, args: ['--tcp', `${tcpPort}=default/db:sql@primary`] });
  });
  const shares = (service) => expect.poll(() => router.tally(service));

  it('follows new services, health, weights, moves and removals in one process', async () => {
    const reloads = await router.metric('router_reloads_total');
    await put('web', 'a', { ports: a.ports });
    await put('web', 'b', { ports: b.ports });
    await shares('web').toEqual({ a: 6, b: 6 });
    await put('web', 'a', { ports: a.ports, ...UNREADY });
    await shares('web').toEqual({ b: 12 });
    await put('web', 'a', { ports: a.ports, weight: 3 });
    await shares('web').toEqual({ a: 9, b: 3 });
    await put('web', 'b', { ports: b.ports, weight: 0 });
    await shares('web').toEqual({ a: 12 });
    await put('web', 'a', { ports: b.ports });
    await shares('web').toEqual({ b: 12 });
    await put('web', 'a', REMOVED);
    await expect.poll(() => router.request('web')).toMatch(/^503 No instance of web.default.muster is routable/);
    await put('web', 'b', REMOVED);
    await expect.poll(() => router.request('web')).toMatch(/^503 No instance serves HTTP as web.default.muster/);
    expect(await router.metric('router_reloads_total')).toBe(reloads);
    await expect.poll(() => readdirSync(TMPDIR)).toHaveLength(1);
    const socket = join(
      TMPDIR,
      readdirSync(TMPDIR, { recursive: true }).find((name) => name.endsWith('.sock')),
    );
    await expect
      .poll(async () => (await runCommands(socket, ['show servers state'], 10_000))[0])
      .not.toContain('127.0.0.1');
    expect(router.logs().filter(({ level }) => level !== 'info')).toEqual([]);
  });

  it('takes a Host in any case, with a port or a final dot, and an address that is a name', async () => {
    await put('my.app', 'a', { address: 'localhost', ports: { only: a.ports.http } });
    await expect.poll(() => router.request('', { headers: { host: 'My.App.DEFAULT.muster.:80' } })).toBe('a');
  });

  it('routes to a service whose name has underscores and capitals', async () => {
    await put('Disk_Exporter', 'a', { ports: a.ports });
    await put('disk_exporter', 'b', { ports: b.ports });
    await shares('Disk_Exporter').toEqual({ a: 6, b: 6 });
  });

  it('fails open while none is routable, and serves no other mesh', async () => {
    await put('open', 'stranger', { ports: b.ports, mesh: 'other/mesh' });
    await put('open', 'a', { ports: a.ports, ...SILENT });
    await shares('open').toEqual({ a: 12 });
    await put('open', 'b', { ports: b.ports });
    await shares('open').toEqual({ b: 12 });
    await put('open', 'b', { ports: b.ports, ...UNREADY });
    await shares('open').toEqual({ a: 12 });
  });

  it('routes TCP by port, to the named port of the instance that has the tag', async () => {
    const client = new RouterClient(tcpPort);
    const db = (server, tags) => put('db', server.name, { ports: { sql: server.ports.http, admin: 1 }, tags });
    await Promise.all([db(a, ['primary']), db(b, [])]);
    await expect.poll(() => client.request('any')).toBe('a');
    await Promise.all([db(a, []), db(b, ['primary'])]);
    await expect.poll(() => Promise.all([1, 2, 3].map(() => client.request('any')))).toEqual(['b', 'b', 'b']);
  });

  it('lets a request finish though its instance is removed and HAProxy reloads, and fails none meanwhile', async () => {
    await Promise.all([put('slow', 'a', { ports: a.ports }), put('busy', 'b', { ports: b.ports })]);
    await expect.poll(() => Promise.all([router.request('slow'), router.request('busy')])).toEqual(['a', 'b']);
    const slow = router.request('slow', { path: '/slow/a' });
    await expect.poll(() => a.held).toHaveLength(1);
    await put('slow', 'a', REMOVED);
    const reloads = await router.metric('router_reloads_total');
    const idle = new Agent({ keepAlive: true });
    await router.request('busy', { agent: idle });
    const load = router.load('busy');

    const names = Array.from({ length: 300 }, (_, index) => `many-${index}`);
    await Promise.all(names.map((name) => put(name, 'a', { ports: a.ports })));
    await expect
      .poll(async () => new Set(await Promise.all(names.map((name) => router.request(name)))))
      .toEqual(new Set('a'));
    await load.stop();
    expect(new Set(load.answers)).toEqual(new Set('b'));
    await expect.poll(async () => (await router.metric('router_reloads_total')) - reloads).toBeOneOf([1, 2, 3]);

    expect(await router.request('busy', { agent: idle })).toBe('b');
    idle.destroy();
    a.release();
    expect(await slow).toBe('a');
    await expect.poll(haproxies).toHaveLength(1);
  });

  it('takes thousands of instances, and their failure, without a reload', async () => {
    const reloads = await router.metric('router_reloads_total');
    const all = (fields) =>
      Promise.all(Array.from({ length: 2000 }, (_, i) => put('big', `w-${i}`, { ports: a.ports, ...fields })));
    await all({});
    await put('big', 'b', { ports: b.ports });
    await all(UNREADY);
    await shares('big').toEqual({ b: 12 });
    expect(await router.metric('router_reloads_total')).toBe(reloads);
  });

  it('restarts a crashed HAProxy with the present state, even with the bus down', async () => {
    await put('kept', 'a', { ports: a.ports, ...UNREADY });
    await put('kept', 'b', { ports: b.ports });
    await shares('kept').toEqual({ b: 12 });
    await nats.stop();
    await expect.poll(() => router.metric('traffic_age_seconds')).toBeGreaterThan(0);
    await expect.poll(haproxies).toHaveLength(1);
    process.kill(haproxies()[0], 'SIGKILL');
    await expect.poll(() => router.metric('router_restarts_total')).toBe(1);
    expect(await router.tally('kept')).toEqual({ b: 12 });
    expect(await router.probe('/healthz/ready')).toBe('200 ok');

    await nats.restart({ wipe: true });
    await startPublisher(nats);
    await expect.poll(() => router.metric('traffic_held_instances')).toBeGreaterThan(0);
    expect(await router.tally('kept')).toEqual({ b: 12 });
  });
});
