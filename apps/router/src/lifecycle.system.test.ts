import { chmodSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fakeClock, startHttpServer, tempDir, untilSuspended } from '@muster/testing';
import { isInstalled, programPath } from '@muster/testing/lab';
import { beforeEach, describe, expect, it } from 'vitest';
import { haproxies, startBackends, startRouter, UNREADY } from './test/router.ts';

const OPEN_AT_ONCE = { ROUTER_BIND_PORTS_AFTER_SYNC: 'false' };

describe.runIf(isInstalled('haproxy'))('a router', () => {
  let nats, put, a, b;
  beforeEach(async () => {
    ({ nats, put, a, b } = await startBackends());
    await put('web', 'a', { ports: a.ports });
  });

  it('is live and not ready without the bus, with its ports closed unless told otherwise, until the bus comes', async () => {
    await nats.stop();
    const [open, ...closed] = await Promise.all([
      startRouter(nats, { ready: false, env: OPEN_AT_ONCE }),
      startRouter(nats, { ready: false, args: ['--bind-ports-after-sync'] }),
      startRouter(nats, { ready: false }),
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

    await nats.restart();
    for (const router of [open, ...closed]) {
      await router.ready();
      expect(await router.request('web')).toBe('a');
    }
  });

  it('starts though TMPDIR is too long a path for a socket', async () => {
    const TMPDIR = join(tempDir(), 'x'.repeat(100));
    mkdirSync(TMPDIR);
    const router = await startRouter(nats, { env: { TMPDIR } });
    expect(await router.request('web')).toBe('a');
    await router.stop();
    await expect(router.exited).resolves.toBeUndefined();
  });

  it('stays live at its connection limit, which readiness and the older path show', async () => {
    const clock = fakeClock({ isTicking: true });
    const router = await startRouter(nats, { clock, args: ['--max-connections', '1'] });
    expect(await router.probe('/healthz/backend-http')).toBe('200 ok');
    await expect.poll(haproxies).toHaveLength(1);
    const slow = router.request('web', { path: '/slow/a' });
    await expect.poll(() => a.held).toHaveLength(1);
    expect(await router.probe('/healthz')).toBe('200 ok');
    expect(await clock.runUntil(router.probe('/healthz/ready'))).toContain('[-]backend-http');
    expect(await clock.runUntil(router.probe('/healthz/backend-http'))).toMatch(/^500/);
    a.release();
    expect(await slow).toBe('a');
  });

  it('is not live while HAProxy is silent', async () => {
    const router = await startRouter(nats);
    await expect.poll(haproxies).toHaveLength(1);
    const [pid] = haproxies();
    process.kill(pid, 'SIGSTOP');
    await untilSuspended(pid);
    expect(await router.probe('/healthz')).toContain('500 [+]controller ok\n[-]admin-socket failed');
  });

  it('keeps the running HAProxy, and keeps it in step, while a new configuration is refused', async () => {
    const haproxy = join(tempDir(), 'haproxy');
    writeFileSync(haproxy, `#!/bin/sh\n[ "$1" = -c ] && echo no good && exit 1\nexec ${programPath('haproxy')} "$@"\n`);
    chmodSync(haproxy, 0o755);
    const router = await startRouter(nats, { ready: false, args: ['--haproxy', haproxy], env: OPEN_AT_ONCE });
    await router.waitForLine(/HAProxy refuses its configuration: no good/);
    await expect.poll(() => router.request('web')).toBe('a');
    expect(await router.metric('router_reloads_total')).toBe(0);
  });

  it('when told to stop fails readiness at once, and goes on following health', async () => {
    const clock = fakeClock({ isTicking: true });
    await put('late', 'a', { ports: a.ports });
    const router = await startRouter(nats, { clock, env: { ROUTER_GRACEFUL_SHUTDOWN_DELAY: '' } });
    const stopped = router.stop();
    await router.waitForLine('"delayMs":45000');
    expect(await router.probe('/healthz/ready')).toContain('[+]backend-http ok\n[+]has-synced ok\n[-]process-running');
    expect(await router.probe('/healthz')).toBe('200 ok');
    await put('late', 'b', { ports: b.ports });
    await put('late', 'a', { ports: a.ports, ...UNREADY });
    await expect.poll(() => router.tally('late')).toEqual({ b: 12 });
    await clock.runUntil(stopped);
  });

  it.each([
    { name: 'lets a request finish', want: 'a' },
    { name: 'cuts a request off at the timeout', want: 'ECONNRESET' },
  ])('after the delay closes its ports, stays live, and $name', async ({ want }) => {
    const clock = fakeClock({ isTicking: true });
    const env = { ROUTER_GRACEFUL_SHUTDOWN_DELAY: '50ms', ROUTER_MAX_SHUTDOWN_TIMEOUT: '600' };
    const router = await startRouter(nats, { clock, env });
    const slow = router.request('web', { path: '/slow/a' });
    await expect.poll(() => a.held).toHaveLength(1);
    void router.stop();
    await expect.poll(() => router.request('web')).toBe('ECONNREFUSED');
    expect(await router.probe('/healthz')).toBe('200 ok');
    if (want === 'a') a.release();
    else await clock.advance(600_000);
    expect(await slow).toBe(want);
    await expect(router.exited).resolves.toBeUndefined();
  });

  it.each([
    { flags: (port) => ['--port', port], code: 'conflict', want: /in use; .* with --port$/ },
    { flags: (port) => ['--http-port', port], code: 'conflict', want: /in use; .* with --http-port$/ },
    { flags: (port) => ['--tcp', `${port}=default/db`], code: 'conflict', want: /in use; .* with --tcp$/ },
    { flags: (port) => ['--http-port', port, '--tcp', `${port}=default/db`], code: 'usage', want: /has two uses/ },
    {
      flags: (port) => ['--tcp', `${port}=default/db`, '--tcp', `${port}=default/web`],
      code: 'usage',
      want: /two uses; give each/,
    },
    { flags: () => [], env: { TMPDIR: '/no/such' }, code: 'invalid', want: / in \/no\/such .*; set TMPDIR/ },
    { flags: () => ['--tcp', 'db'], code: 'usage', want: /--tcp: "db" is not a route; write PORT=/ },
    { flags: () => ['--haproxy', tempDir()], code: 'not-found', want: /does not run as HAProxy; get 2.6 or later/ },
  ])('refuses to start with $want', async ({ flags, env, code, want }) => {
    const { port } = await startHttpServer();
    const starting = startRouter(nats, { env, args: flags(String(port)) });
    await expect(starting).rejects.toMatchObject({ code, message: expect.stringMatching(want) });
  });
});
