import { execFileSync } from 'node:child_process';
import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePorts } from '@muster/lab';
import { tempDir } from '@muster/testing';
import { beforeAll, expect, it } from 'vitest';
import { describeWithConsul, podWorkload, problemsOf, startLab, vmWorkload } from '../test/lab.ts';
import { readAccess } from './access.ts';

it.each([
  [{}, { origin: 'http://127.0.0.1:8500', headers: {}, tls: { rejectUnauthorized: true } }],
  [{ CONSUL_HTTP_ADDR: 'consul:1', CONSUL_HTTP_TOKEN: '' }, { origin: 'http://consul:1' }],
  [{ CONSUL_HTTP_ADDR: 'https://[::1]:1/' }, { origin: 'https://[::1]:1' }],
  [{ CONSUL_HTTP_ADDR: 'http://consul:1', CONSUL_HTTP_SSL: 'T' }, { origin: 'https://consul:1' }],
  [{ CONSUL_HTTP_ADDR: 'unix:///run/consul.sock' }, { socketPath: '/run/consul.sock' }],
  [{ CONSUL_HTTP_AUTH: 'a:b' }, { headers: { authorization: 'Basic YTpi' } }],
  [{ CONSUL_HTTP_SSL_VERIFY: 'false' }, { tls: { rejectUnauthorized: false } }],
])('reads %j', (env, want) => expect(readAccess(env)).toMatchObject(want));

it.each([
  [{ CONSUL_HTTP_ADDR: 'ftp://consul' }, 'CONSUL_HTTP_ADDR: this is no address'],
  [{ CONSUL_HTTP_ADDR: 'consul:port' }, 'CONSUL_HTTP_ADDR: this is no address'],
  [{ CONSUL_HTTP_SSL: 'yes' }, 'CONSUL_HTTP_SSL: "yes" is not true or false'],
  [{ CONSUL_HTTP_TOKEN: 'two\nlines' }, 'this is no token'],
  [{ CONSUL_CACERT: join(import.meta.dirname, 'missing.pem') }, 'CONSUL_CACERT: cannot read it'],
  [{ CONSUL_CLIENT_CERT: import.meta.filename }, 'set both or neither'],
  [{ CONSUL_CLIENT_CERT: import.meta.filename, CONSUL_CLIENT_KEY: import.meta.filename }, 'give both as PEM files'],
])('refuses bad variables (%#)', (env, want) => expect(() => readAccess(env)).toThrow(want));

describeWithConsul('a Consul that demands a token and a client certificate', () => {
  const token = '3f6c1d52-7b0e-4a39-9c85-2d4e6f8a0b1c';
  let lab, https, env, folder, caFolder;
  beforeAll(async () => {
    [folder, caFolder, [https]] = [tempDir(), tempDir(), await freePorts(1)];
    const [cert, key] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
    const request =
      'req -x509 -newkey rsa:2048 -nodes -subj /CN=lab -addext subjectAltName=DNS:consul.test,IP:127.0.0.1';
    execFileSync('openssl', [...request.split(' '), '-out', cert, '-keyout', key], { stdio: 'pipe' });
    copyFileSync(cert, join(caFolder, 'ca.pem'));
    const config = { ca_file: cert, cert_file: cert, key_file: key, verify_incoming_https: true, ports: { https } };
    lab = await startLab({ consul: { token, config } });
    env = { CONSUL_HTTP_ADDR: `https://127.0.0.1:${https}`, CONSUL_HTTP_TOKEN: token };
    env = { ...env, CONSUL_CACERT: cert, CONSUL_CLIENT_CERT: cert, CONSUL_CLIENT_KEY: key };
  });

  it('takes both paths with the documented policy, and says which service the token may not write', async () => {
    const Rules = `
      node_prefix "" { policy = "write" }
      service_prefix "" { policy = "write" }
      service "secret" { policy = "read" }`;
    await lab.consul.call('PUT', 'acl/policy', { Name: 'bridge', Rules });
    const { SecretID } = await lab.consul.call('PUT', 'acl/token', { Policies: [{ Name: 'bridge' }] });
    writeFileSync(join(folder, 'token'), `${SecretID}\n`);
    await lab.consul.call('PUT', 'agent/service/register', { ID: 'old-web', Name: 'web' });
    const secret = await lab.put(vmWorkload('secret-1', 'secret', { address: '198.51.100.1' }));
    const vm = await lab.put(vmWorkload('vm', 'web'));
    await lab.put(podWorkload('new', 'web'));
    await lab.put(podWorkload('old', 'web', { consul: 'legacy' }));

    const bridge = await lab.startBridge({
      args: ['--agent-scheme', 'https', '--agent-port', String(https)],
      env: {
        ...env,
        ...{ CONSUL_HTTP_ADDR: `127.0.0.1:${https}`, CONSUL_HTTP_SSL: 'true', CONSUL_TLS_SERVER_NAME: 'consul.test' },
        ...{ CONSUL_CACERT: '', CONSUL_CAPATH: caFolder, CONSUL_HTTP_TOKEN_FILE: join(folder, 'token') },
      },
    });
    const pods = { 'new-web': 'passing', 'old-web': 'passing' };
    await expect.poll(() => lab.statuses('web')).toEqual({ ...pods, 'vm.default': 'passing' });
    await expect.poll(() => problemsOf(bridge, secret)).toContain('Permission denied; check CONSUL_HTTP_TOKEN');
    await lab.remove(vm);
    await expect.poll(() => lab.statuses('web')).toEqual(pods);
    expect(bridge.process.lines.join()).not.toContain(SecretID);
    await bridge.stop();
  });

  it.each([
    ['no CA', { CONSUL_CACERT: '' }, 'self-signed certificate'],
    ['another name', { CONSUL_TLS_SERVER_NAME: 'other.test' }, 'does not match'],
    ['no client certificate', { CONSUL_CLIENT_CERT: '', CONSUL_CLIENT_KEY: '' }, 'cannot reach Consul'],
    ['an unknown token', { CONSUL_HTTP_TOKEN: 'unknown' }, 'ACL not found; check CONSUL_HTTP_TOKEN'],
    ['no CA and no verifying', { CONSUL_CACERT: '', CONSUL_HTTP_SSL_VERIFY: 'false' }, "following Consul's catalog"],
  ])('is met with %s', async (_, change, want) => {
    const bridge = await lab.startBridge({ env: { ...env, ...change }, ready: false });
    await expect.poll(() => bridge.process.lines.join('\n')).toContain(want);
    await bridge.stop();
  });
});
