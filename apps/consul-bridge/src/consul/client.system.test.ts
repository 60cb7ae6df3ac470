import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { messageOf } from '@muster/contracts/core';
import { tempDir, testContext } from '@muster/testing';
import { isInstalled, reservePort, startConsul } from '@muster/testing/lab';
import { beforeAll, describe, expect, it } from 'vitest';
import { readAccess } from './access.ts';
import { ConsulClient } from './client.ts';

describe.runIf(isInstalled('consul'))('a Consul that demands a token and a client certificate', () => {
  let env;
  beforeAll(async () => {
    const [folder, https, token] = [tempDir(), await reservePort(), randomUUID()];
    const [cert, key] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
    const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=lab -addext subjectAltName=IP:127.0.0.1';
    execFileSync('openssl', [...request.split(' '), '-out', cert, '-keyout', key], { stdio: 'pipe' });
    const config = { ca_file: cert, cert_file: cert, key_file: key, verify_incoming_https: true, ports: { https } };
    await startConsul(testContext().scope, { token, config });
    env = {
      ...{ CONSUL_HTTP_ADDR: `https://127.0.0.1:${https}`, CONSUL_HTTP_TOKEN: token },
      ...{ CONSUL_CACERT: cert, CONSUL_CLIENT_CERT: cert, CONSUL_CLIENT_KEY: key },
    };
  });

  it.each([
    ['no CA', { CONSUL_CACERT: '' }, 'self-signed certificate'],
    ['another name', { CONSUL_TLS_SERVER_NAME: 'other.test' }, 'does not match'],
    ['no client certificate', { CONSUL_CLIENT_CERT: '', CONSUL_CLIENT_KEY: '' }, 'cannot reach Consul'],
    ['an unknown token', { CONSUL_HTTP_TOKEN: 'unknown' }, 'ACL not found; check CONSUL_HTTP_TOKEN'],
    ['no CA and no verifying', { CONSUL_CACERT: '', CONSUL_HTTP_SSL_VERIFY: 'false' }, '"Node":"lab"'],
  ])('is met with %s', async (_, change, want) => {
    const term = { ...testContext(), isLeading: () => true };
    const client = new ConsulClient(term, readAccess({ ...env, ...change }), 30_000);
    expect(await client.get('catalog/nodes').then(JSON.stringify, messageOf)).toContain(want);
  });
});
