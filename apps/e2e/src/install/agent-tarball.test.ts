import { execFile, execFileSync, spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { spawnTethered } from '@muster/platform/process';
import { onCleanup, tempDir } from '@muster/testing';
import { beforeAll, describe, expect, it } from 'vitest';
import { startFleet } from '../support/fleet.ts';
import { manifest } from '../support/scenarios.ts';

const run = promisify(execFile);
const canBePacked = process.platform === 'linux' && process.config.variables.node_shared_openssl !== true;

describe.runIf(canBePacked)('the unpacked tarball', () => {
  /** Stands for a host's root. */
  let root;
  let unit;
  const linesOf = (key) => [...unit.matchAll(new RegExp(`^${key}=(.+)$`, 'gm'))].map(([, value]) => value);

  beforeAll(async () => {
    root = tempDir();
    for (const folder of ['opt', 'bin', 'etc/muster']) mkdirSync(join(root, folder), { recursive: true });
    await run(process.execPath, ['--import', 'tsx', 'tools/pack/agent.ts', join(root, 'agent.tar')]);
    await run('tar', ['-xf', join(root, 'agent.tar'), '-C', join(root, 'opt')]);
    symlinkSync(join(root, 'opt/muster-agent/bin/muster'), join(root, 'bin/muster'));
    symlinkSync(execFileSync('sh', ['-c', 'command -v readlink']).toString().trim(), join(root, 'bin/readlink'));
    unit = readFileSync(join(root, 'opt/muster-agent/muster-agent.service'), 'utf8');
    unit = unit.replace(/\/(opt|etc|var)\//g, `${root}$&`);
  });

  it("runs an agent by its unit's commands and its sample file, with no Node on PATH", async () => {
    const fleet = await startFleet({ secured: true, services: ['registration', 'health-aggregation', 'gateway'] });
    const [{ token }] = await Promise.all([
      fleet.client().createToken({ role: 'agent' }),
      fleet.apply(
        manifest('WorkloadGroup', 'web', {
          template: { service: 'web' },
          checks: [{ name: 'up', tcpSocket: { port: Number(new URL(fleet.url).port) } }],
        }),
      ),
    ]);
    const sample = readFileSync(join(root, 'opt/muster-agent/agent.yaml'), 'utf8')
      .replace(/nats:\/\/.*/, fleet.nats.url)
      .replace('- group: web', '$&\n    address: 127.0.0.1');
    writeFileSync(join(root, 'etc/muster/agent.yaml'), sample);
    writeFileSync(join(root, 'etc/muster/token'), `${token}\n`);
    copyFileSync(fleet.secrets.caFile, join(root, 'etc/muster/ca.crt'));

    const variables = linesOf('Environment').flatMap((line) => line.split(' ').map((pair) => pair.split('=')));
    const env = { PATH: join(root, 'bin'), MUSTER_PORT: '0', ...Object.fromEntries(variables) };
    const [[start, ...args], [validate, ...flags]] = ['ExecStart', 'ExecReload'].map((key) =>
      linesOf(key)[0].split(' '),
    );
    const complaints = [];
    const agent = spawnTethered(start, args, {
      env,
      cwd: '/',
      onLine: (line) => line[0] !== '{' && complaints.push(line),
    });
    onCleanup(async () => void (await agent.stop()));

    await expect.poll(() => fleet.health('web-127.0.0.1')?.state).toBe('healthy');
    expect(execFileSync('readlink', [`/proc/${agent.pid}/exe`]).toString()).toBe(
      `${root}/opt/muster-agent/runtime/node\n`,
    );
    expect((await run(validate, flags, { env })).stdout).toContain('web-127.0.0.1');

    await run('muster', ['agent', 'leave'], { env });
    expect(await agent.exited).toMatchObject({ code: 0 });
    expect(complaints).toEqual([]);
  });

  it.runIf(spawnSync('systemd-analyze', ['--version']).status === 0)('has a unit that systemd accepts', async () => {
    const file = join(root, 'muster-agent.service');
    writeFileSync(file, unit);
    const { stderr } = await run('systemd-analyze', ['verify', file]);
    expect(stderr).not.toContain('muster-agent.service');
  });
});
