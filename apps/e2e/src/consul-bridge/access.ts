import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '@muster/contracts/core';
import { tempDir, testContext } from '@muster/testing';
import { expect, it } from 'vitest';
import { readAccess } from '../../../consul-bridge/src/consul/access.ts';
import { ConsulClient } from '../../../consul-bridge/src/consul/client.ts';
import { podWorkload, problemsOf, vmWorkload } from './lab.ts';

export function testAccess(lab) {
  it('takes both paths with the documented policy, and says which service the token may not write', async () => {
    const { https, cert, env } = lab.tls;
    const [folder, caFolder] = [tempDir(), tempDir()];
    copyFileSync(cert, join(caFolder, 'ca.pem'));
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
    expect(bridge.lines.join()).not.toContain(SecretID);
    await bridge.stop();
  });

  it.each([
    ['no CA', { CONSUL_CACERT: '' }, 'self-signed certificate'],
    ['another name', { CONSUL_TLS_SERVER_NAME: 'other.test' }, 'does not match'],
    ['no client certificate', { CONSUL_CLIENT_CERT: '', CONSUL_CLIENT_KEY: '' }, 'cannot reach Consul'],
    ['an unknown token', { CONSUL_HTTP_TOKEN: 'unknown' }, 'ACL not found; check CONSUL_HTTP_TOKEN'],
    ['no CA and no verifying', { CONSUL_CACERT: '', CONSUL_HTTP_SSL_VERIFY: 'false' }, '"Node":"lab"'],
  ])('is met with %s', async (_, change, want) => {
    const term = { ...testContext(), isLeading: () => true };
    const client = new ConsulClient(term, readAccess({ ...lab.tls.env, ...change }), 30_000);
    expect(await client.get('catalog/nodes').then(JSON.stringify, messageOf)).toContain(want);
  });
}
