import { spawnSync } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SERVICE_NAMES } from '@muster/platform/credentials';
import { natsBinary, send, tempDir } from '@muster/testing';
import { expect, it } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { muster } from './support/muster.ts';
import { CLUSTERS, createToken, makeSecrets } from './support/secrets.ts';

const RELEASED = readFileSync(join(import.meta.dirname, '../fixtures/released-nats.conf'), 'utf8');

/** A folder as the release wrote it: its own nats.conf, filled in with new secrets. */
async function releasedSecrets() {
  const secrets = await makeSecrets();
  const { folder, credentialsOf } = secrets;
  for (const bridge of ['kube-bridge', 'consul-bridge']) {
    const shared = { ...credentialsOf(`${bridge}.east`), user: bridge };
    renameSync(join(folder, `${bridge}.east`), join(folder, bridge));
    for (const cluster of CLUSTERS) rmSync(join(folder, `${bridge}.${cluster}`), { recursive: true, force: true });
    writeFileSync(secrets.credentialsFileOf(bridge), JSON.stringify(shared));
  }
  for (const name of readdirSync(folder).filter((each) => each.startsWith('prober.')))
    rmSync(join(folder, name), { recursive: true });
  for (const file of ['route.crt', 'route.key', 'route-ca.crt']) rmSync(join(folder, 'nats', file));
  const { callout, system, issuer } = credentialsOf('auth').auth;
  const logins = [
    callout,
    system,
    { user: 'route', password: 'word' },
    ...[...SERVICE_NAMES.filter((name) => name !== 'prober'), 'admin'].map(credentialsOf),
  ];
  const clustered = RELEASED.replaceAll('FOLDER', folder)
    .replace('ISSUER', issuer)
    .replace(/PASSWORD_OF_([\w-]+)/g, (_, name) => logins.find(({ user }) => user === name).password);
  return { secrets, clustered, lone: clustered.replace(/^cluster: [^]*?^\}\n/m, '') };
}

const statusFor = async (fleet, token) =>
  (await send(fleet, 'GET /v1/health', undefined, { authorization: `Bearer ${token}` })).status;

it("names the cure for a released folder's missing rights, and upgrades it under running services", async () => {
  const { secrets, lone } = await releasedSecrets();
  writeFileSync(secrets.natsConfig, `${lone}max_payload: 2MB\n`);
  const fleet = await startFleet({ secrets, services: ['registration'] });
  const waiting = await Promise.all(
    ['health-aggregation', 'gateway'].map((name) => fleet.startService(name, { ready: false })),
  );
  for (const service of waiting) await service.waitForLine(/lacks the right.*muster init FOLDER --upgrade/);
  const shared = { MUSTER_CLUSTER: 'east', MUSTER_CREDENTIALS: secrets.credentialsFileOf('consul-bridge') };
  const startBridge = () => fleet.startService('consul-bridge', { env: shared });
  await expect(startBridge()).rejects.toThrow('"muster init FOLDER --upgrade --clusters east"');

  const { stdout } = await muster(['init', secrets.folder, '--upgrade', '--clusters', 'east']);
  expect(stdout).toMatch(/Wrote .*kube-bridge\.east.credentials\.json[^]*Removed .*kube-bridge.credentials\.json/);
  expect(readFileSync(secrets.natsConfig, 'utf8')).toMatch(/\nmax_payload: 2MB\n$/);
  expect(readFileSync(secrets.natsConfig, 'utf8')).not.toContain('"kube-bridge"');
  await fleet.nats.restart();
  for (const service of [fleet.service('auth'), fleet.service('registration'), ...waiting]) await service.ready();
  await fleet.startAgent({ name: 'vm', workloads: [{ name: 'web', address: '127.0.0.1' }] }, { ready: true });
  const history = () =>
    send(fleet, 'GET /v1/namespaces/default/workloads/web/history', undefined, {
      authorization: `Bearer ${fleet.env.MUSTER_TOKEN}`,
    });
  await expect.poll(async () => (await history()).status).toBe(200);
});

it("gives a released cluster's servers a certificate of their own, and adds and drops clusters", async () => {
  const { secrets, clustered } = await releasedSecrets();
  const { folder, natsConfig } = secrets;
  const guest = '{ "user": "guest", "password": "its own" },';
  writeFileSync(
    natsConfig,
    clustered.replace('"enabled"', '{ "max_file": 7000000000 }').replace('"users": [', `$&${guest}`),
  );
  chmodSync(natsConfig, 0o640);
  const upgrade = (...flags) => muster(['init', folder, '--upgrade', ...flags]);
  const read = (file) => readFileSync(join(folder, file), 'utf8');

  expect((await upgrade()).stdout).toContain("Restart a cluster's servers together");
  for (const kept of ['"max_file": 7000000000', '"its own"', 'route:word@127.0.0.3', `"${folder}/nats/route-ca.crt"`])
    expect(read('nats/nats.conf')).toContain(kept);
  expect(read('nats/nats.conf')).toMatch(/"sync_interval": "always",[^]*"max_msgs": 4000[^]*^no_sublist_cache: true$/m);
  expect(spawnSync(natsBinary(), ['-t', '--config', natsConfig]).status).toBe(0);
  expect(statSync(join(folder, 'nats/route.key')).mode & 0o777).toBe(0o640);
  const [authority, route, server] = ['route-ca', 'route', 'tls'].map(
    (name) => new X509Certificate(read(`nats/${name}.crt`)),
  );
  expect([route, server].map((each) => each.verify(authority.publicKey))).toEqual([true, false]);
  expect(route.subjectAltName).toBe(server.subjectAltName);

  const { password } = secrets.credentialsOf('kube-bridge.local');
  const { stdout } = await upgrade('--clusters', 'west', '--drop-clusters', 'local');
  expect(stdout).not.toContain('route');
  expect(read('nats/nats.conf')).toContain(secrets.credentialsOf('kube-bridge.west').password);
  expect(read('nats/nats.conf')).not.toContain(password);
  expect(existsSync(join(folder, 'kube-bridge.local'))).toBe(false);
  expect((await upgrade()).stdout).toContain('is up to date');
});

it('revokes the admin token of an earlier folder, unless asked to keep it', async () => {
  const fleet = await startFleet({ secured: true, services: ['gateway'] });
  const file = fleet.secrets.credentialsFileOf('auth');
  const first = fleet.secrets.credentialsOf('auth');
  /** The auth service gets a new folder's admin token. The passwords stay, so that nothing else must be restarted. */
  async function switchFolder(...flags) {
    const folder = join(tempDir(), 'next');
    await muster(['init', folder, ...flags]);
    const { admin, keepsAdminTokens } = JSON.parse(readFileSync(join(folder, 'auth/credentials.json'), 'utf8')).auth;
    writeFileSync(file, JSON.stringify({ ...first, auth: { ...first.auth, admin, keepsAdminTokens } }));
    await fleet.service('auth').restart();
    const token = readFileSync(join(folder, 'admin/token'), 'utf8').trim();
    await expect.poll(() => statusFor(fleet, token)).toBe(200);
    return token;
  }
  const tokens = [fleet.env.MUSTER_TOKEN, await createToken(fleet, 'admin'), await switchFolder('--keep-admin-tokens')];
  const statuses = () => Promise.all(tokens.map((token) => statusFor(fleet, token)));
  expect(await statuses()).toEqual([200, 200, 200]);
  tokens.push(await switchFolder());
  expect(await statuses()).toEqual([401, 200, 401, 200]);

  writeFileSync(file, JSON.stringify(first));
  await fleet.service('auth').restart();
  await createToken({ url: fleet.url, env: { MUSTER_TOKEN: tokens[3] } }, 'reader');
  expect(await statuses()).toEqual([401, 200, 401, 200]);
});

it('brings back no revoked token with a restore, even into a store that has lost the revocation', async () => {
  const fleet = await startFleet({ secured: true, services: ['gateway'] });
  const [kept, revoked] = [await createToken(fleet, 'reader'), await createToken(fleet, 'reader')];
  const file = join(tempDir(), 'muster.backup');
  const run = (command, ...flags) => fleet.muster([command, file, ...flags, ...fleet.secrets.flagsOf('admin')]);
  await run('backup');
  const asAdmin = { authorization: `Bearer ${fleet.env.MUSTER_TOKEN}` };
  await send(fleet, `DELETE /v1/tokens/${revoked.split('_')[1]}`, undefined, asAdmin);
  async function restoreAlone(...flags) {
    // With none to stand down, the restore does not wait.
    const services = ['auth', 'gateway'].map((name) => fleet.service(name));
    await Promise.all(services.map((service) => service.stop()));
    await fleet.nats.restart({ wipe: flags.length === 0 });
    const { stdout } = await run('restore', ...flags);
    await Promise.all(services.map((service) => service.restart()));
    await expect.poll(() => statusFor(fleet, fleet.env.MUSTER_TOKEN)).toBe(200);
    return { stdout, statuses: [await statusFor(fleet, kept), await statusFor(fleet, revoked)] };
  }
  expect((await restoreAlone('--replace')).statuses).toEqual([200, 401]);
  expect(await restoreAlone()).toEqual({
    stdout: expect.stringMatching(/left out.*: 2.*--tokens keep/),
    statuses: [401, 401],
  });
});
