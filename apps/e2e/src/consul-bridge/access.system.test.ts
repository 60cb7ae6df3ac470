import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '@muster/testing';
import { reservePort } from '@muster/testing/lab';
import { expect, it } from 'vitest';
import { describeWithConsul, podWorkload, problemsOf, useLab, vmWorkload } from './lab.ts';

describeWithConsul('with a Consul that demands a token and a client certificate, the bridge', () => {
  let folder, caFolder, cert, key, https;
  async function consulConfig() {
    [folder, caFolder, https] = [tempDir(), tempDir(), await reservePort()];
    [cert, key] = [join(caFolder, 'cert.pem'), join(folder, 'key.pem')];
    const names = 'subjectAltName=DNS:consul.test,IP:127.0.0.1';
    const request = `req -x509 -newkey rsa:2048 -nodes -subj /CN=lab -addext ${names}`;
    execFileSync('openssl', [...request.split(' '), '-out', cert, '-keyout', key], { stdio: 'pipe' });
    return { ca_file: cert, cert_file: cert, key_file: key, verify_incoming_https: true, ports: { https } };
  }
  const lab = useLab({ secured: true, consulConfig });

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
      args: ['--agent-port', String(https)],
      env: {
        ...{ CONSUL_CLIENT_CERT: cert, CONSUL_CLIENT_KEY: key },
        ...{ CONSUL_HTTP_ADDR: `127.0.0.1:${https}`, CONSUL_HTTP_SSL: 'true', CONSUL_TLS_SERVER_NAME: 'consul.test' },
        ...{ CONSUL_CACERT: '', CONSUL_CAPATH: caFolder, CONSUL_HTTP_TOKEN_FILE: join(folder, 'token') },
      },
    });
    const pods = { 'new-web': 'passing', 'old-web': 'passing' };
    await expect.poll(() => lab.statuses('web')).toEqual({ ...pods, 'vm.default': 'passing' });
    await expect.poll(() => problemsOf(bridge, secret)).toContain('Permission denied; check CONSUL_HTTP_TOKEN');
    await lab.remove(vm);
    await expect.poll(() => lab.statuses('web')).toEqual(pods);
    expect(bridge.lines.join()).not.toContain(SecretID);
  });
});
