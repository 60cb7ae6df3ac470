import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { SMALL_NATS_ENV } from '@muster/platform/nats-server';
import { onCleanup, tempDir } from '@muster/testing';
import { isInstalled } from '@muster/testing/lab';
import { beforeAll, expect, it } from 'vitest';
import { docker } from './stack.ts';

/** Debian, whose Node is kept off the PATH. */
const [, IMAGE] = /^FROM (\S+)/m.exec(readFileSync('Dockerfile', 'utf8'));
const PATH = 'PATH=/usr/sbin:/usr/bin';

const run = promisify(execFile);
const folder = { first: '', next: '' };

async function pack(format, version) {
  const into = tempDir();
  await run(process.execPath, [
    '--import',
    'tsx',
    'tools/pack/system.ts',
    into,
    '--quick',
    '--format',
    format,
    '--as-version',
    version,
  ]);
  return into;
}

beforeAll(async () => {
  Object.assign(folder, { first: await pack('deb', '1.0'), next: await pack('deb', '1.1') });
});

async function startHost() {
  const name = `muster-test-${randomUUID().slice(0, 8)}`;
  const mounts = Object.entries(folder).flatMap(([place, path]) => ['--volume', `${path}:/${place}:ro`]);
  await docker('run', '--detach', '--rm', '--network', 'none', '--name', name, ...mounts, IMAGE, 'sleep', 'infinity');
  onCleanup(async () => void (await docker('rm', '--force', name)));
  const shell = (script) => docker('exec', '--env', PATH, name, 'bash', '-ec', script);

  /** Does what systemd would with the unit's user, state folder, variables and command. */
  async function start(unit) {
    const text = await shell(`cat /usr/lib/systemd/system/${unit}.service{,.d/*}`);
    const valueOf = (key) => new RegExp(`^${key}=-?(.+)$`, 'm').exec(text)?.[1];
    const [user, state, variables] = ['User', 'StateDirectory', 'EnvironmentFile'].map(valueOf);
    if (state) await shell(`install -d -o ${user} -m 700 /var/lib/${state}`);
    const script = `set -a; ${valueOf('Environment') ?? ':'}; . ${variables ?? '/dev/null'}
      echo $$ >/tmp/${unit}.pid; exec ${valueOf('ExecStart').replace('%H', 'host')} &>>/tmp/${unit}.log`;
    await docker('exec', '--detach', '--user', user, '--env', PATH, name, 'bash', '-c', script);
  }
  const stop = (unit) => shell(`pid=$(</tmp/${unit}.pid); kill $pid; while [[ -e /proc/$pid ]]; do sleep 0.1; done`);
  const admin =
    'MUSTER_URL=https://localhost:7400 MUSTER_CA=/root/secrets/ca.crt MUSTER_TOKEN=$(</root/secrets/admin/token)';
  return { shell, start, stop, muster: (words) => shell(`${admin} muster ${words}`) };
}

it('installs on Debian, runs the main job with credentials and TLS, and keeps all through an upgrade', async () => {
  const { shell, start, stop, muster } = await startHost();
  await shell(`dpkg --install /first/*.deb
    muster init /root/secrets --nats-folder /etc/muster/server/nats
    cp -r /root/secrets /etc/muster/server && rm -r /etc/muster/server/admin
    chown -R muster-server: /etc/muster/server
    echo MUSTER_GRACEFUL_SHUTDOWN_DELAY=0 >>/etc/muster/server.env
    install -m 644 /root/secrets/ca.crt /etc/muster/
    sed -i -e s/muster.example.com/localhost/ -e 's/- group: web/&\\n    address: 127.0.0.1/' /etc/muster/agent.yaml`);
  for (const unit of ['muster-nats', 'muster-server']) await start(unit);
  const group = {
    template: { service: 'web' },
    checks: [{ name: 'up', exec: { command: ['test', '!', '-e', '/tmp/broken'] }, periodSeconds: 0.2 }],
  };
  await shell(`sed -i '/- group: web/a\\    checks: ${JSON.stringify(group.checks)}' /etc/muster/agent.yaml`);
  const manifest = {
    apiVersion: 'muster.dev/v1',
    kind: 'WorkloadGroup',
    metadata: { name: 'web' },
    spec: { template: group.template },
  };
  await expect.poll(() => muster(`apply -f - <<<'${JSON.stringify(manifest)}'`)).toContain('web');
  await expect
    .poll(() =>
      muster(
        'token create --role agent | install -m 640 -g muster /dev/stdin /etc/muster/token && cat /etc/muster/token',
      ),
    )
    .not.toBe('');
  await start('muster-agent');
  await expect.poll(() => muster('get workloads')).toMatch(/web-127.0.0.1.*healthy/);
  await shell('touch /tmp/broken');
  await expect.poll(() => muster('get workloads')).toMatch(/web-127.0.0.1.*unready/);
  await expect(shell('setpriv --reuid muster --regid muster --clear-groups ls /etc/muster/server')).rejects.toThrow(
    'Permission denied',
  );

  const settings = () => shell('cat /etc/muster/{server.env,agent.yaml}');
  const before = await settings();
  await shell('dpkg --install /next/*.deb && rm /tmp/broken /etc/muster/token');
  for (const unit of ['muster-agent', 'muster-server', 'muster-nats']) await stop(unit);
  for (const unit of ['muster-nats', 'muster-server', 'muster-agent']) await start(unit);
  expect(await settings()).toBe(before);
  await expect.poll(() => muster('history workload/web-127.0.0.1')).toMatch(/healthy.*unready.*healthy/s);

  await shell('dpkg --remove muster-agent && muster --version && dpkg --purge muster-server');
  expect(await shell('ls /etc/muster /var/lib/muster-nats; ! command -v muster')).toMatch(/^server$.*^jetstream$/ms);
});

it('tells apt how much disk each package takes', async () => {
  for (const file of readdirSync(folder.first)) {
    const { stdout } = await run('dpkg-deb', ['--field', join(folder.first, file), 'Installed-Size']);
    expect(Number(stdout) * 1024).toBeGreaterThan(statSync(process.execPath).size);
  }
});

it('gives NATS the variables that its memory is measured with', () => {
  const lines = readFileSync('deploy/server/muster-nats.service', 'utf8').match(/(?<=^Environment=).*/gm);
  expect(Object.fromEntries(lines.map((line) => line.split('=')))).toEqual(SMALL_NATS_ENV);
});

it.runIf(isInstalled('systemd'))('has units that systemd accepts', async () => {
  const root = tempDir();
  for (const file of readdirSync(folder.first)) await run('dpkg-deb', ['--extract', join(folder.first, file), root]);
  await run('cp', ['--recursive', '--no-clobber', '/lib/systemd/system', join(root, 'usr/lib/systemd')]);
  await run('install', ['-D', '/bin/true', join(root, 'usr/bin/kill')]);
  const units = ['agent', 'nats', 'server'].map((name) => `muster-${name}.service`);
  expect(await run('systemd-analyze', ['verify', '--man=no', '--root', root, ...units])).toEqual({
    stdout: '',
    stderr: '',
  });
});

it.runIf(isInstalled('rpm'))('has the same files in its .rpm, with the settings marked to be kept', async () => {
  const rpms = await pack('rpm', '1.0');
  for (const [name, settings] of [
    ['muster-agent', 'agent.yaml'],
    ['muster-server', 'server.env'],
  ]) {
    const fileIn = (place) =>
      join(
        place,
        readdirSync(place).find((file) => file.startsWith(name)),
      );
    const query = async (...flags) => (await run('rpm', ['--query', '--package', ...flags, fileIn(rpms)])).stdout;
    const listed = await query('--queryformat', '[%{FILEMODES:perms} %{FILEUSERNAME} %{FILENAMES}\n]');
    const { stdout } = await run('dpkg-deb', ['--contents', fileIn(folder.first)]);
    const inDeb = Array.from(stdout.matchAll(/^(-\S+) root.* \.(\/.*)$/gm), ([, mode, path]) => `${mode} root ${path}`);
    expect(listed.match(/^-.*/gm).sort()).toEqual(inDeb.sort());
    expect(inDeb).toContain(`-rwxr-xr-x root /opt/${name}/runtime/node`);
    expect(await query('--queryformat', '[%{FILEFLAGS:fflags} %{FILENAMES}\n]')).toContain(
      `cn /etc/muster/${settings}`,
    );
    expect(await query('--scripts')).toContain(`try-restart ${name}.service`);
  }
});
