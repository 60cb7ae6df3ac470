import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { RouterClient, startInstance, tempDir } from '@muster/testing';
import { isInstalled, reservePort } from '@muster/testing/lab';
import { beforeEach, describe, expect, it } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { MUSTER_BIN } from './support/muster.ts';
import { blocksOf } from './support/manual.ts';
import { manifest, quick, stateOf } from './support/scenarios.ts';

describe.runIf(isInstalled('haproxy'))('with three hosts behind a router', () => {
  let fleet, router, folder, instances;

  beforeEach(async () => {
    fleet = await startFleet({
      services: ['registration', 'health-aggregation', 'membership', 'incidents', 'gateway'],
    });
    const port = await reservePort();
    await fleet.startService('router', {
      args: ['--http-port', String(port), '--graceful-shutdown-delay', '0'],
      env: { PATH: process.env.PATH },
    });
    [router, folder] = [new RouterClient(port), tempDir()];
    instances = await Promise.all(['web-1', 'web-2', 'web-3'].map(startInstance));
    await Promise.all(
      instances.map(({ name, ports }, index) => {
        const checks = [quick('up', { tcpSocket: { port: 'http' }, periodSeconds: 0.5 })];
        const workload = {
          name,
          service: 'web',
          address: '127.0.0.1',
          locality: `eu/west-${index + 1}`,
          ports,
          checks,
        };
        return fleet.startAgent({ name: `vm-${index + 1}`, workloads: [workload] });
      }),
    );
    await expect.poll(() => router.tally('web')).toEqual({ 'web-1': 4, 'web-2': 4, 'web-3': 4 });
    symlinkSync(resolve('examples'), join(folder, 'examples'));
    writeScript('muster', `exec "${process.execPath}" "${MUSTER_BIN}" "$@"`);
  });

  const writeScript = (name, text) => writeFileSync(join(folder, name), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  const shell = (script) =>
    new Promise((done) => {
      const env = { ...fleet.env, PATH: `${folder}:${process.env.PATH}`, TZ: 'Asia/Kolkata' };
      execFile('sh', ['-ec', script], { cwd: folder, env }, (error, stdout, stderr) =>
        done({ code: error?.code ?? 0, stdout, stderr }),
      );
    });
  const printing = (pattern, code = 0) => ({ code, stdout: expect.stringMatching(pattern), stderr: '' });

  /** A function that runs each of the page's blocks of commands. */
  function stepsOf(page, count) {
    const steps = blocksOf(page, 'sh');
    expect(steps).toHaveLength(count);
    return steps.map((text) => () => shell(text));
  }

  async function holdRequestTo({ name, held }) {
    const answers = [];
    await expect
      .poll(() => answers.push(router.request('web', { path: `/slow/${name}` })) && held.length)
      .toBeGreaterThan(0);
    return answers;
  }

  it('rolls out a version', async () => {
    const page = 'docs/how-to-roll-out.md';
    const [diff, apply, weigh, reset, retire] = stepsOf(page, 5);
    const { ports } = await startInstance('web-4');
    mkdirSync(join(folder, 'fleet'));
    writeFileSync(
      join(folder, 'fleet/web-4.yaml'),
      blocksOf(page, 'yaml')[0].replace('192.0.2.14', '127.0.0.1').replace('8080', ports.http),
    );
    expect(await diff()).toEqual(printing(/web-4 would be created\n[^]*\+ spec.service: "web"/, 1));
    expect(await apply()).toEqual(printing(/service\/web: 4 of 4 routable/));
    expect(await weigh()).toEqual(printing(/50% of its service's traffic/));
    await expect.poll(async () => (await router.tally('web'))['web-4']).toBe(6);
    expect(await reset()).toEqual(printing(/has its own weight/));
    await expect.poll(async () => (await router.tally('web'))['web-4']).toBe(3);

    const answers = await holdRequestTo(instances[0]);
    const retired = retire();
    await stateOf(fleet, 'web-1').toBe('maintenance');
    await expect
      .poll(async () => (await fleet.client().drain({ namespace: 'default', name: 'web-1' })).waitingFor.join())
      .toMatch(/^\d connections? of router/);
    expect(await Promise.race([retired, 'waiting'])).toBe('waiting');
    instances[0].release();
    expect(await retired).toEqual(printing(/web-1 drained/));
    expect(await Promise.all(answers)).toContain('web-1');
  });

  it('closes at the deadline a connection that an HAProxy from before a reload still has', async () => {
    const answers = await holdRequestTo(instances[0]);
    const { name, ports } = instances[1];
    await fleet.apply(
      Array.from({ length: 50 }, (_, index) =>
        manifest('Workload', `more-${index}`, { service: `more-${index}`, address: '127.0.0.1', ports }),
      ),
    );
    await expect.poll(() => router.request('more-49')).toBe(name);
    await expect
      .poll(async () => (await fetch(`${fleet.service('router').url}/metrics`)).text())
      .toMatch(/muster_router_reloads_total\S* [2-9]/);
    expect(await shell('muster maintenance start web-1 --wait --timeout 1ms')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('timed out waiting for'),
    });
    expect(await shell('muster maintenance start web-1 --wait --deadline 1ms')).toEqual(printing(/web-1 drained/));
    expect(await Promise.all(answers)).not.toContain('web-1');
  });

  it('patches every host with no failed request, and tells the story afterwards', async () => {
    const [start, end, patchAll, tonight] = stepsOf('docs/how-to-patch.md', 4);
    const load = router.load('web');
    expect(await start()).toEqual(printing(/agent-vm-1 drained/));
    expect(await end()).toEqual(printing(/1 of 1 healthy/));

    // A patch ends the host's connections, and its server comes back only after the command has returned.
    writeScript('patch-host', 'touch "$1"; while [ -e "$1" ]; do sleep 0.05; done');
    const patched = patchAll();
    for (const [index, instance] of instances.entries()) {
      const marker = join(folder, `vm-${index + 1}`);
      await expect.poll(() => existsSync(marker)).toBe(true);
      instance.stop();
      await expect.poll(() => fleet.health(instance.name).lastReportedState).toBe('unready');
      rmSync(marker);
      await instance.start();
    }
    expect(await patched).toMatchObject({ code: 0 });
    await load.stop();
    expect([...new Set(load.answers)].sort()).toEqual(['web-1', 'web-2', 'web-3']);
    expect(await tonight()).toEqual(printing(/scheduled: 1 workload[^]*locality\/eu\/west-1 .*starts in/));

    const [history, audit, availability] = stepsOf('docs/how-to-look-back.md', 3);
    expect(await history()).toEqual(
      printing(/maintenance +web-3 +maintenance +.*patching[^]*Times are in Asia\/\w+ \(UTC\+05:30\)/),
    );
    expect(await audit()).toEqual(
      printing(/created Maintenance agent-vm-1: .*spec.reason="new kernel"[^]*deleted Maintenance agent-vm-3/),
    );
    expect(await availability()).toEqual(printing(/\nweb +100% +0s [^]*\ndefault,web,\S+Z,1,/));
  });
});
