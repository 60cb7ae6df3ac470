import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createSecureServer } from 'node:http2';
import { join } from 'node:path';
import { kinds, ProberReport, proberCalls } from '@muster/contracts';
import { call } from '@muster/platform/nats';
import { fakeClock, metricIn, onCleanup, startHttpServer, tempDir } from '@muster/testing';
import { expect, it } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { send, workloadsIn } from './support/http.ts';
import { manifest } from './support/scenarios.ts';
import { createToken } from './support/secrets.ts';
import { busOf } from './support/store.ts';

const QUICK = { periodSeconds: 0.2, timeoutSeconds: 20, failureThreshold: 1 };
const probed = (name, handler, probeFrom = {}) =>
  manifest('Workload', name, {
    service: 'db',
    address: '127.0.0.1',
    probeFrom,
    checks: [{ name: 'up', ...QUICK, ...handler }],
  });
const startProber = (fleet, location, { allow = '127.0.0.1', ...more } = {}) =>
  fleet.startService('prober', { args: ['--location', location, '--allow', allow], ...more });
const stateOf = (fleet, name) => expect.poll(() => fleet.health(name)?.state);
const metricOf = async ({ url }, name) => metricIn(await (await fetch(`${url}/metrics`)).text(), name);
const targetsOf = (prober) => metricOf(prober, 'muster_prober_targets');

it("goes by most of the locations, shows each, and takes no prober's word for another's", async () => {
  const [fleet, server] = await Promise.all([
    startFleet({ secured: true }),
    startHttpServer({ '/': { body: '{"db":"UP"}' } }),
  ]);
  await Promise.all([
    startProber(fleet, 'east'),
    startProber(fleet, 'west'),
    startProber(fleet, 'local', { allow: 'public' }),
  ]);
  const httpGet = { port: server.port, expect: { json: { db: 'UP' } } };
  await fleet.apply([probed('db', { httpGet }), probed('only-east', { httpGet }, { locations: ['east'] })]);
  await stateOf(fleet, 'db').toBe('degraded');
  await stateOf(fleet, 'only-east').toBe('healthy');
  const table = /east +up +passing\s+local +up +failing +not probed: 127.0.0.1 is not within.*\s+west +up +passing/;
  for (const command of [
    ['explain', 'db'],
    ['describe', 'workload', 'db'],
  ])
    await expect.poll(async () => (await fleet.muster(command)).stdout).toMatch(table);

  server.answerAll({ body: '{"db":"DOWN"}' });
  await stateOf(fleet, 'db').toBe('unready');
  await expect
    .poll(() => fleet.health('only-east').reason)
    .toContain('from east: HTTP 200, but db is "DOWN", not "UP"');

  const west = await busOf(fleet.nats.url, { credentials: fleet.secrets.credentialsOf('prober.west') });
  const forged = call(
    { requests: west.requests, identity: { namespace: '', name: 'prober.east' } },
    proberCalls.report,
    ProberReport.create(),
  );
  await expect(forged).rejects.toThrow(/prober_east/);
  await expect(west.manager.streams.info(kinds.Workload.stream.name)).rejects.toThrow(/Permissions Violation/);
});

it('shares the work among replicas, changes nothing when one goes, and says unknown when all have', async () => {
  const clock = fakeClock({ isTicking: true });
  const [fleet, server] = await Promise.all([startFleet({ clock }), startHttpServer()]);
  const names = Array.from({ length: 12 }, (_, index) => `db-${index}`);
  const replicas = await Promise.all([startProber(fleet, 'east'), startProber(fleet, 'east')]);
  await fleet.apply(
    names.map((name, index) =>
      probed(name, { httpGet: { port: server.port, path: `/${index % 2}` }, periodSeconds: 2 }),
    ),
  );
  server.answer('/1', 503);
  const states = () => names.map((name) => fleet.health(name)?.state);
  const settled = names.map((_, index) => (index % 2 ? 'unready' : 'healthy'));
  await clock.runUntil(expect.poll(states).toEqual(settled));
  const shares = () => Promise.all(replicas.map(targetsOf));
  await clock.runUntil(expect.poll(shares).toSatisfy(([a, b]) => a > 0 && b > 0 && a + b === names.length));

  const since = fleet.events.length;
  await replicas[0].stop();
  await clock.runUntil(expect.poll(() => targetsOf(replicas[1])).toBe(names.length));
  await fleet.service('health-aggregation').restart();
  // A heartbeat that the old leader has swallowed times out in real time, which the fleet's clock must not outrun.
  await expect.poll(() => metricOf(fleet.service('health-aggregation'), 'muster_prober_locations')).toBe(1);
  await clock.runFor(12_000);
  expect(fleet.events.slice(since).filter(({ state, previousState }) => state !== previousState)).toEqual([]);
  server.answerAll(200);
  await clock.runUntil(expect.poll(states).toEqual(names.map(() => 'healthy')));

  await replicas[1].stop();
  await clock.runUntil(expect.poll(states).toEqual(names.map(() => 'unknown')));
  await expect
    .poll(() => fleet.client().explain({ namespace: 'default', name: 'db-0' }))
    .toMatchObject({
      traffic: { causes: [{ reason: 'TooFewLocations' }] },
    });
});

it('judges certificates, and calls gRPC over TLS', async () => {
  const request =
    'req -x509 -days 30 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=db -addext'.split(' ');
  const serve = async () => {
    const pem = execFileSync('openssl', [...request, 'subjectAltName=DNS:db.test'], {
      stdio: 'pipe',
      encoding: 'utf8',
    });
    const server = createSecureServer({ key: pem, cert: pem }, (_request, response) => {
      response.addTrailers({ 'grpc-status': '0' });
      response.end(Buffer.from([0, 0, 0, 0, 2, 8, 1]));
    }).listen(0, '127.0.0.1');
    onCleanup(() => void server.close());
    await once(server, 'listening');
    return { pem, port: server.address().port };
  };
  const [fleet, trusted, stranger] = await Promise.all([startFleet(), serve(), serve()]);
  const SSL_CERT_FILE = join(tempDir(), 'ca.crt');
  writeFileSync(SSL_CERT_FILE, trusted.pem);
  await startProber(fleet, 'east', { isProcess: true, env: { SSL_CERT_FILE } });
  const tls = (more) => ({ tls: { port: trusted.port, serverName: 'db.test', ...more } });
  const cases = {
    valid: [tls(), /^healthy $/],
    expiring: [tls({ expiresWithin: '800h' }), /^degraded .*the certificate expires at \d{4}/],
    misnamed: [tls({ serverName: 'other.test' }), /^unready .*does not match/],
    untrusted: [tls({ port: stranger.port }), /^unready .*self.signed/],
    grpc: [{ grpc: { port: stranger.port, tls: true } }, /^healthy $/],
    plain: [{ grpc: { port: stranger.port } }, /^unready/],
  };
  await fleet.apply(Object.entries(cases).map(([name, [handler]]) => probed(name, handler)));
  for (const [name, [, want]] of Object.entries(cases))
    await expect.poll(() => `${fleet.health(name)?.state} ${fleet.health(name)?.reason}`).toMatch(want);
});

it("holds a workload that flaps until it is steady, or is its service's last", async () => {
  const clock = fakeClock({ isTicking: true });
  const fleet = await startFleet({ clock });
  const workloads = workloadsIn(fleet, 'default');
  await Promise.all([
    workloads.add('steady'),
    workloads.add('flappy', { flapHold: { changes: 2, within: '1h', for: '20s' } }),
  ]);
  await expect.poll(() => fleet.health('steady').mesh).not.toBe('');
  const flap = async () => {
    for (const status of ['failing', 'passing']) await workloads.set('flappy', status);
    await expect.poll(() => fleet.health('flappy').reason).toContain('it changed 2 times within 1h');
  };
  await flap();
  expect((await fleet.muster(['explain', 'flappy'])).stdout).toMatch(/is unready[^]*held out of traffic until/);
  await clock.runUntil(stateOf(fleet, 'flappy').toBe('healthy'));
  await flap();
  await workloads.set('steady', 'failing');
  await expect.poll(() => fleet.health('flappy'), { timeout: 10_000 }).toMatchObject({ routable: true });
});

it('lets a check-in token give one check a result, and do nothing else', async () => {
  const fleet = await startFleet({ secured: true });
  await fleet.apply(['db-1', 'db-2'].map((name) => manifest('Workload', name, {})));
  await fleet
    .client()
    .setCheck(
      { namespace: 'default', name: 'db-1' },
      'backup',
      { status: 'passing', role: 'advisory', ttl: '25h' },
      { manager: 'ops' },
    );
  const { stdout } = await fleet.muster('token create --role check-in --workload db-1 --check backup'.split(' '));
  const as = async (line, body) => (await send(fleet, line, body, { authorization: `Bearer ${stdout.trim()}` })).status;
  const path = '/v1/namespaces/default/workloads';
  expect(await as(`PUT ${path}/db-1/checks/backup`, { status: 'failing' })).toBe(204);
  await stateOf(fleet, 'db-1').toBe('degraded');
  const refused = await Promise.all([
    as(`PUT ${path}/db-1/checks/backup`, { status: 'failing', role: 'liveness' }),
    as(`PUT ${path}/db-1/checks/backup`, { status: 'passing', ttl: '9000h' }),
    as(`PUT ${path}/db-1/checks/other`, { status: 'failing' }),
    as(`PUT ${path}/db-2/checks/backup`, { status: 'failing' }),
    as('PUT /v1/namespaces/other/workloads/db-1/checks/backup', { status: 'failing' }),
    as(`DELETE ${path}/db-1/checks/backup`),
    as(`GET ${path}/db-1`),
    as('GET /v1/health'),
  ]);
  expect(new Set(refused)).toEqual(new Set([403]));
  await expect(createToken(fleet, 'check-in', { namespaces: ['default'], workload: 'db-1' })).rejects.toThrow(
    'needs both',
  );
});
