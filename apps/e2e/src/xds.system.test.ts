import { join } from 'node:path';
import { credentials, status } from '@grpc/grpc-js';
import { onCleanup } from '@muster/testing';
import { dialByXds, envoyType, openXds, startNamedServer } from '@muster/testing/xds';
import { beforeAll, expect, it } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { manifest } from './support/scenarios.ts';
import { createToken } from './support/secrets.ts';

const scope = { defer: onCleanup };
let fleet, address, reader;

async function startXds(...args) {
  const service = await fleet.startService('xds', { args: ['--xds-port', '0', ...args] });
  return JSON.parse(await service.waitForLine('serving xDS')).address;
}

beforeAll(async () => {
  fleet = await startFleet({
    secured: true,
    services: ['registration', 'health-aggregation', 'membership', 'gateway'],
  });
  [address, reader] = await Promise.all([startXds(), createToken(fleet, 'reader', { namespaces: ['default'] })]);
});

const bootstrap = (...args) =>
  fleet.muster(['xds', 'bootstrap', '--xds-server', address, ...args], { env: { MUSTER_TOKEN: reader } });
const dial = async (service, ...args) =>
  dialByXds(scope, `xds:///${service}.default.muster`, (await bootstrap(...args)).stdout);

async function addInstance(name, spec = {}) {
  const server = await startNamedServer(scope, name);
  const ports = { grpc: server.port, metrics: 1 };
  await fleet.apply(manifest('Workload', name, { service: name.split('-')[0], address: '127.0.0.1', ports, ...spec }));
  return server;
}

const setReady = (name, isReady) =>
  fleet.muster(['check', isReady ? 'pass' : 'fail', name, 'ready', '--role', 'readiness']);
const namesIn = async (call, count = 30) => [...new Set(await Promise.all(Array.from({ length: count }, call)))].sort();

it('fails no call of a gRPC client while instances fail, drain and return', async () => {
  const servers = await Promise.all(['web-1', 'web-2', 'web-3'].map((name) => addInstance(name)));
  const call = await dial('web');
  await expect.poll(() => namesIn(call)).toEqual(['web-1', 'web-2', 'web-3']);
  const answers = new Set();
  let isOver = false;
  const load = (async () => {
    while (!isOver) answers.add(await call());
  })();

  await setReady('web-1', false);
  await expect.poll(() => namesIn(call)).toEqual(['web-2', 'web-3']);
  await fleet.muster(['maintenance', 'start', 'web-2']);
  await expect.poll(() => namesIn(call)).toEqual(['web-3']);
  await servers[1].stop();
  await setReady('web-1', true);
  await expect.poll(() => namesIn(call)).toEqual(['web-1', 'web-3']);
  isOver = true;
  await load;
  expect([...answers].sort()).toEqual(['web-1', 'web-2', 'web-3']);
});

it('keeps a client in its zone, and fails over to its region and then to the rest', async () => {
  await Promise.all(['eu/a', 'eu/b', 'us/a'].map((locality, index) => addInstance(`near-${index}`, { locality })));
  await expect.poll(() => fleet.health('near-2')?.mesh).toBeTruthy();
  const call = await dial('near', '--locality', 'eu/a');
  for (const index of [0, 1, 2]) {
    await expect.poll(() => namesIn(call)).toEqual([`near-${index}`]);
    await setReady(`near-${index}`, false);
  }
  await setReady('near-0', true);
  await expect.poll(() => namesIn(call)).toEqual(['near-0']);
});

it('shares calls by weight', async () => {
  await Promise.all([addInstance('mix-1', { weight: 9 }), addInstance('mix-2')]);
  const call = await dial('mix');
  await expect.poll(() => namesIn(call, 100)).toEqual(['mix-1', 'mix-2']);
  const answers = await Promise.all(Array.from({ length: 1000 }, call));
  // The client draws at random. Of 1,000 draws, the bounds are six standard deviations away.
  expect(answers.filter((name) => name === 'mix-2').length).toSatisfy((count) => count > 43 && count < 157);
});

function watch(name, token, to = address, security?) {
  const responses = [];
  const stream = openXds(scope, to, (response) => responses.push(response), security);
  const node = { metadata: { fields: token ? { token: { stringValue: token } } : {} } };
  stream.request({ node, type_url: 'type.googleapis.com/envoy.config.listener.v3.Listener', resource_names: [name] });
  return { responses, ended: stream.ended };
}

it('wants a token that may read the namespace, and ends a stream whose token is revoked', async () => {
  expect(await watch('web.default.muster').ended).toMatchObject({ code: status.UNAUTHENTICATED });
  expect(await watch('web.shop.muster', reader).ended).toMatchObject({ code: status.PERMISSION_DENIED });
  expect(await watch('web.default.muster', await createToken(fleet, 'agent')).ended).toMatchObject({
    code: status.PERMISSION_DENIED,
  });
  const token = await createToken(fleet, 'reader');
  const { responses, ended } = watch('web.default.muster', token);
  await expect.poll(() => responses).toHaveLength(1);
  await fleet.muster(['token', 'revoke', token.split('_')[1]]);
  expect((await ended).details).toContain('connect again');
});

it('serves TLS with the files of "muster init", and takes no token without it beyond loopback', async () => {
  const [cert, key] = ['crt', 'key'].map((ending) => join(fleet.secrets.folder, `xds/tls.${ending}`));
  const secure = (await startXds('--tls-cert', cert, '--tls-key', key)).replace('127.0.0.1', 'localhost');
  const { responses } = watch(
    'web.default.muster',
    reader,
    secure,
    credentials.createSsl(Buffer.from(fleet.secrets.ca)),
  );
  await expect.poll(() => responses).toHaveLength(1);
  await expect(startXds('--host', '0.0.0.0')).rejects.toThrow('refusing to take tokens');
  expect((await bootstrap('--xds-server', '192.0.2.1:7416')).stderr).toContain('unencrypted');
});

it("prints a file for Envoy that has only Envoy's fields", async () => {
  const strangers = (type, value) =>
    Object.entries(value).flatMap(([key, inner]) => {
      const field = (value['@type'] ? envoyType(value['@type']) : type).fields[key]?.resolve();
      if (!field) return key === '@type' ? [] : key;
      const parts = field.map ? Object.values(inner) : [inner].flat();
      return field.resolvedType?.fields && !/Struct$/.test(field.type)
        ? parts.flatMap((part) => strangers(field.resolvedType, part))
        : [];
    });
  const file = JSON.parse((await bootstrap('--envoy', '--xds-ca', 'ca.crt', '--locality', 'eu/a/1')).stdout);
  expect(strangers(envoyType('envoy.config.bootstrap.v3.Bootstrap'), { ...file, typo: 1 })).toEqual(['typo']);
});
