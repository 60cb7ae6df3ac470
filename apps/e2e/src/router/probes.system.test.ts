import { chmodSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startHttpServer, stillRunning, tempDir, testContext } from '@muster/testing';
import { programPath } from '@muster/testing/lab';
import { beforeAll, expect, it } from 'vitest';
import { addProbes } from '../../../router/src/probes.ts';
import { startFleet } from '../support/fleet.ts';
import { muster } from '../support/muster.ts';
import { describeWithHaproxy, startInstance, startPublisher, startRouter, UNREADY } from './lab.ts';

it('is live and not synced before there is a router', async () => {
  const context = testContext();
  addProbes(context, () => undefined);
  expect(await context.endpoints.liveness.passes()).toBe(true);
  const answer = await context.endpoints.readiness.answerOne('has-synced');
  expect(answer).toEqual({ status: 500, body: 'internal server error: router not synced\n' });
});

describeWithHaproxy('a router that starts with the bus down', () => {
  it('is live and not ready, with its ports closed if so told, and turns ready when the bus comes', async () => {
    const fleet = await startFleet({ services: [] });
    const [put, a] = await Promise.all([startPublisher(fleet.nats), startInstance('a')]);
    await put('web', 'a', { ports: a.ports });
    await fleet.nats.stop();
    const [open, ...closed] = await Promise.all([
      startRouter(fleet, { ready: false }),
      startRouter(fleet, { ready: false, args: ['--bind-ports-after-sync'] }),
      startRouter(fleet, { ready: false, env: { ROUTER_BIND_PORTS_AFTER_SYNC: 'true' } }),
    ]);
    for (const router of [open, ...closed]) await router.waitForLine('"msg":"routing"');

    expect(await open.request('web')).toMatch(/^503/);
    expect(await open.probe('/healthz/ready')).toMatch(/^500 \[\+]backend-http ok\n\[-]has-synced failed/);
    for (const router of closed) {
      expect(await router.probe('/healthz?verbose')).toBe(
        '200 [+]controller ok\n[+]admin-socket ok\nhealthz check passed\n',
      );
      expect(await router.probe('/healthz/ready')).toBe(
        '500 [-]backend-http failed: reason withheld\n[-]has-synced failed: reason withheld\n[+]process-running ok\nhealthz check failed\n',
      );
      expect(await router.request('web')).toBe('ECONNREFUSED');
    }

    await fleet.nats.restart();
    for (const router of [open, ...closed]) {
      await router.ready();
      expect(await router.request('web')).toBe('a');
    }
  });
});

describeWithHaproxy('a router', () => {
  let fleet, put, a, b;
  beforeAll(async () => {
    fleet = await startFleet({ services: [] });
    [put, a, b] = await Promise.all([startPublisher(fleet.nats), startInstance('a'), startInstance('b')]);
    await put('web', 'a', { ports: a.ports });
  });

  it('starts though TMPDIR is too long a path for a socket', async () => {
    const TMPDIR = join(tempDir(), 'x'.repeat(100));
    mkdirSync(TMPDIR);
    const router = await startRouter(fleet, { env: { TMPDIR, ROUTER_GRACEFUL_SHUTDOWN_DELAY: '0' } });
    expect(await router.request('web')).toBe('a');
    expect(await router.stop()).toEqual({ code: 0, signal: null });
  });

  it('stays live at its connection limit, which readiness and the older path show', async () => {
    const router = await startRouter(fleet, { args: ['--max-connections', '1'] });
    expect(await router.probe('/healthz/backend-http')).toBe('200 ok');
    await expect.poll(() => router.haproxies()).toHaveLength(1);
    const slow = router.request('web', { path: '/slow/a' });
    await expect.poll(() => a.held).toHaveLength(1);
    const answers = await Promise.all(['/healthz', '/healthz/ready', '/healthz/backend-http'].map(router.probe));
    expect(answers).toEqual(['200 ok', expect.stringContaining('[-]backend-http'), expect.stringMatching(/^500/)]);
    a.release();
    expect(await slow).toBe('a');
  });

  it('is not live while HAProxy is silent, and takes it along when it is killed', async () => {
    const router = await startRouter(fleet, { env: { TMPDIR: tempDir() } });
    await expect.poll(() => router.haproxies()).toHaveLength(1);
    const pids = router.haproxies();
    process.kill(pids[0], 'SIGSTOP');
    // Its other threads may answer until the signal has reached them.
    await expect.poll(() => router.probe('/healthz')).toContain('500 [+]controller ok\n[-]admin-socket failed');
    await router.kill();
    await expect.poll(() => stillRunning(pids)).toEqual([]);
  });

  it('keeps the running HAProxy, and keeps it in step, while a new configuration is refused', async () => {
    const haproxy = join(tempDir(), 'haproxy');
    writeFileSync(haproxy, `#!/bin/sh\n[ "$1" = -c ] && echo no good && exit 1\nexec ${programPath('haproxy')} "$@"\n`);
    chmodSync(haproxy, 0o755);
    const router = await startRouter(fleet, { ready: false, args: ['--haproxy', haproxy] });
    await router.waitForLine(/HAProxy refuses its configuration: no good/);
    await expect.poll(() => router.request('web')).toBe('a');
    expect(await router.metric('router_reloads_total')).toBe(0);
  });

  it('on SIGTERM fails readiness at once, goes on following health, and exits with 1 on a second signal', async () => {
    const TMPDIR = tempDir();
    await put('late', 'a', { ports: a.ports });
    const router = await startRouter(fleet, { env: { TMPDIR } });
    router.process.signal('SIGTERM');
    await router.waitForLine('"delayMs":45000');
    expect(await router.probe('/healthz/ready')).toContain('[+]backend-http ok\n[+]has-synced ok\n[-]process-running');
    expect(await router.probe('/healthz')).toBe('200 ok');
    await put('late', 'b', { ports: b.ports });
    await put('late', 'a', { ports: a.ports, ...UNREADY });
    await expect.poll(() => router.tally('late')).toEqual({ b: 12 });

    // Two signals within a moment count as one.
    const again = setInterval(() => router.process.signal('SIGTERM'), 100);
    expect(await router.process.exited.finally(() => clearInterval(again))).toEqual({ code: 1, signal: null });
    expect(readdirSync(TMPDIR)).toEqual([]);
  });

  it.each([
    { name: 'lets a request finish', timeout: '60', want: 'a' },
    { name: 'cuts a request off at the timeout', timeout: '1', want: 'ECONNRESET' },
  ])('after the delay closes its ports, stays live, and $name', async ({ timeout, want }) => {
    const env = { ROUTER_GRACEFUL_SHUTDOWN_DELAY: '50ms', ROUTER_MAX_SHUTDOWN_TIMEOUT: timeout };
    const router = await startRouter(fleet, { env });
    const slow = router.request('web', { path: '/slow/a' });
    await expect.poll(() => a.held).toHaveLength(1);
    const exited = router.stop();
    if (want === 'a') {
      await expect.poll(() => router.request('web')).toBe('ECONNREFUSED');
      expect(await router.probe('/healthz')).toBe('200 ok');
      a.release();
    }
    expect([await slow, await exited]).toEqual([want, { code: 0, signal: null }]);
    a.release();
  });

  it.each([
    { flags: (port) => ['--port', port], code: 1, want: /in use; .* with --port\n$/ },
    { flags: (port) => ['--http-port', port], code: 1, want: /in use; .* with --http-port\n$/ },
    { flags: (port) => ['--tcp', `${port}=default/db`], code: 1, want: /in use; .* with --tcp\n$/ },
    { flags: (port) => ['--http-port', port, '--tcp', `${port}=default/db`], code: 2, want: /has two uses/ },
    {
      flags: (port) => ['--tcp', `${port}=default/db`, '--tcp', `${port}=default/web`],
      code: 2,
      want: /two uses; give each/,
    },
    { flags: () => [], env: { TMPDIR: '/no/such' }, code: 1, want: /error: .* in \/no\/such .*; set TMPDIR/ },
    { flags: () => ['--tcp', 'db'], code: 2, want: /--tcp: "db" is not a route; write PORT=/ },
    { flags: () => ['--haproxy', tempDir()], code: 1, want: /does not run as HAProxy; get 2.6 or later/ },
  ])('refuses to start with $want', async ({ flags, env, code, want }) => {
    const { port } = await startHttpServer();
    const args = ['serve', 'router', '--port', '0', '--http-port', '0', ...flags(String(port))];
    expect(await muster(args, { env: { ...fleet.env, ...env } })).toEqual({
      code,
      stdout: '',
      stderr: expect.stringMatching(want),
    });
  });
});
