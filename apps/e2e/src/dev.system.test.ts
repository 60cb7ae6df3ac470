import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { spawnTethered } from '@muster/platform/process';
import { descendantsOf, onCleanup, startHttpServer, stillRunning, tempDir } from '@muster/testing';
import { isInstalled } from '@muster/testing/lab';
import { describe, expect, it } from 'vitest';
import { muster, MUSTER_BIN, spawnMuster } from './support/muster.ts';

const WORKLOAD = 'apiVersion: muster.dev/v1\nkind: Workload\nmetadata: {name: db-1}\nspec: {address: 192.0.2.10}\n';

const hasRouter = isInstalled('haproxy');

async function startDev(flags, options = {}) {
  const dev = spawnMuster(['dev', '--port', '0', ...flags], options);
  await dev.waitForLine('Try these');
  return dev;
}

const endpointsIn = (dataDir) => JSON.parse(readFileSync(join(dataDir, 'endpoints.json'), 'utf8'));
const familyOf = ({ pid }) => descendantsOf(pid).map((child) => child.pid);
const at = (dataDir) => ({ env: { MUSTER_URL: endpointsIn(dataDir).gateway } });

describe('muster dev', () => {
  it('is ready once endpoints.json exists, and leaves only its data behind', async () => {
    const dataDir = join(tempDir(), `it's "my" $data`);
    const dev = spawnMuster(['dev', '--port', '0', '--data-dir', dataDir], {
      env: { MUSTER_HOST: '127.0.0.2', MUSTER_BIND: '127.0.0.2' },
    });
    await expect.poll(() => existsSync(join(dataDir, 'endpoints.json'))).toBe(true);

    const endpoints = endpointsIn(dataDir);
    expect(endpoints).toEqual({
      gateway: expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+$/),
      ...(hasRouter && { router: expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+$/) }),
      dns: expect.stringMatching(/^127\.0\.0\.1:\d+$/),
      consul: expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+$/),
      xds: expect.stringMatching(/^127\.0\.0\.1:\d+$/),
      nats: expect.stringMatching(/^nats:\/\/127\.0\.0\.1:\d+$/),
    });
    expect((await fetch(`${endpoints.gateway}/healthz/ready`)).status).toBe(200);
    await dev.waitForLine(new RegExp(`console +${endpoints.gateway}/$`));
    await dev.waitForLine(`export MUSTER_URL=${endpoints.gateway} MUSTER_NATS_URL=${endpoints.nats}`);

    const family = familyOf(dev);
    dev.signal('SIGINT');
    expect(await dev.exited).toEqual({ code: 0, signal: null });
    expect(dev.stderr).toEqual([]);
    expect(readdirSync(dataDir)).toEqual(['nats']);
    await expect.poll(() => stillRunning(family)).toEqual([]);
  });

  it("keeps its data in the user's folder, which a second one may not share, even across kill -9", async () => {
    const env = { XDG_DATA_HOME: tempDir() };
    const dataDir = join(env.XDG_DATA_HOME, 'muster/dev');
    const first = await startDev([], { env });
    expect(await muster(['apply', '-f', '-'], { ...at(dataDir), input: WORKLOAD })).toMatchObject({ code: 0 });

    const second = await muster(['dev', '--port', '0'], { env });
    expect(second).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`another muster dev is using ${dataDir}`),
    });
    expect((await fetch(`${endpointsIn(dataDir).gateway}/healthz`)).status).toBe(200);

    const family = familyOf(first);
    await first.kill();
    await expect.poll(() => stillRunning(family)).toEqual([]);
    await startDev([], { env });
    expect((await muster(['get', 'workloads'], at(dataDir))).stdout).toContain('db-1');
  });

  it('runs without the router where there is no HAProxy, and says in one line how to get it', async () => {
    const dataDir = tempDir();
    const dev = await startDev(['--data-dir', dataDir, '--haproxy', join(dataDir, 'haproxy')]);
    expect(dev.lines.filter((line) => /haproxy/i.test(line))).toEqual([
      expect.stringMatching(/router +not running: .*apt install haproxy/),
    ]);
    expect(endpointsIn(dataDir)).not.toHaveProperty('router');
  });

  it('stops, and says why, if NATS ends', async () => {
    const dataDir = tempDir();
    const dev = await startDev(['--data-dir', dataDir]);
    process.kill(descendantsOf(dev.pid).find(({ command }) => command.includes('--store_dir')).pid, 'SIGKILL');
    expect((await dev.exited).code).toBe(1);
    expect(dev.stderr.join('\n')).toContain('NATS was ended by SIGKILL');
    expect(readdirSync(dataDir)).toEqual(['nats']);
  });

  it.each(['--port', '--nats-port', '--router-port', '--dns-port'])(
    'names a port in use, and %s as the cure',
    async (flag) => {
      const { port } = await startHttpServer();
      const { code, stderr } = await muster(['dev', '--port', '0', flag, String(port)]);
      expect(code).toBe(1);
      expect(stderr).toMatch(new RegExp(`^error: port ${port} .* in use; .* with ${flag}\n$`));
    },
  );

  it.each([
    { name: 'a lease that is no duration', flags: ['--lease', 'soon'], want: '--lease: "soon" is not a duration' },
    { name: 'a lease that is too short', flags: ['--lease', '1s'], want: 'shorter than three heartbeats' },
    { name: 'an address to listen on', flags: ['--host', '127.0.0.2'], want: "unknown option '--host'" },
  ])('refuses $name', async ({ flags, want }) => {
    const result = await muster(['dev', '--port', '0', ...flags]);
    expect(result).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(want) });
  });

  it('names a data folder that cannot be made', async () => {
    const file = join(tempDir(), 'file');
    writeFileSync(file, '');
    const { code, stderr } = await muster(['dev', '--port', '0', '--data-dir', file]);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/^error: cannot keep data in .*--data-dir\n$/)]);
  });
});

describe('muster dev --demo', () => {
  it('runs from an installed bundle alone, and its servers and agents end when it is killed', async () => {
    const root = tempDir();
    cpSync(dirname(MUSTER_BIN), join(root, 'dist'), { recursive: true });
    writeFileSync(join(root, 'package.json'), '{"type": "module"}');
    mkdirSync(join(root, 'bin'));
    symlinkSync('../dist/muster.js', join(root, 'bin/muster'));
    const lines = [];
    const dev = spawnTethered('muster', ['dev', '--demo', '--port', '0', '--data-dir', 'data'], {
      cwd: root,
      env: { ...process.env, PATH: `${join(root, 'bin')}:${process.env.PATH}` },
      onLine: (line) => lines.push(line),
    });
    onCleanup(() => dev.stop());
    await expect.poll(() => lines.join('\n')).toMatch(/^ +muster get workloads.*web-2 +healthy/ms);

    const family = descendantsOf(dev.pid);
    // Each child has a child of its own, the shell that tethers it, whose command line quotes its own.
    const children = family.filter(({ parent }) => parent === dev.pid);
    expect(children.filter(({ command }) => /demo-server\.js|muster\.js agent/.test(command))).toHaveLength(6);
    dev.signal('SIGKILL');
    await expect.poll(() => stillRunning(family.map(({ pid }) => pid))).toEqual([]);
  });

  it('leaves nothing behind when it is stopped while it starts', async () => {
    const TMPDIR = tempDir();
    const dev = spawnMuster(['dev', '--demo', '--port', '0'], { env: { TMPDIR } });
    await expect.poll(() => readdirSync(TMPDIR), { interval: 2 }).not.toEqual([]);
    expect(await dev.stop()).toEqual({ code: 0, signal: null });
    expect(readdirSync(TMPDIR)).toEqual([]);
  });
});
