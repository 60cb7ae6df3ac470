import { execFile } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { spawnTethered } from '@muster/platform/process';
import { metricIn, onCleanup, startHttpServer, tempDir } from '@muster/testing';
import { isInstalled, programPath, reservePort } from '@muster/testing/lab';
import { beforeAll, describe, expect, it, vi } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { problem, send } from './support/http.ts';
import { muster } from './support/muster.ts';
import { manifest } from './support/scenarios.ts';

let fleet, dns, reader, app;

const workload = (name, spec, metadata) =>
  manifest('Workload', name, { service: name.replace(/-\d+$/, ''), ports: { http: 80 }, ...spec }, metadata);
const bearer = (token) => ({ authorization: `Bearer ${token}` });
const metricOf = async ({ url }, name) => metricIn((await send({ url }, 'GET /metrics')).body, `muster_${name}`);
const discover = (query) => send(fleet, `GET /v1/sd/prometheus?${query}`, undefined, bearer(reader));
const targetsOf = async (query) => (await discover(query)).body.flatMap(({ targets }) => targets).sort();

async function setCheck(name, status) {
  const line = `PUT /v1/namespaces/default/workloads/${name}/checks/deploy`;
  expect((await send(fleet, line, { status }, bearer(fleet.env.MUSTER_TOKEN))).status).toBeLessThan(300);
}

async function startDns(own, { args = [], ...options } = {}) {
  const member = await own.startService('dns', { ...options, args: ['--dns-port', '0', ...args] });
  const { address } = JSON.parse(await member.waitForLine('answering queries'));
  const port = address.split(':')[1];
  const dig = async (...words) =>
    (await promisify(execFile)(programPath('dig'), ['@127.0.0.1', '-p', port, ...words])).stdout;
  const short = async (...words) => (await dig('+short', ...words)).split('\n').filter(Boolean).sort();
  return Object.assign(member, { port: Number(port), dig, short });
}

beforeAll(async () => {
  fleet = await startFleet({
    secured: true,
    services: ['registration', 'health-aggregation', 'membership', 'gateway'],
  });
  app = await startHttpServer();
  const scraped = { address: '127.0.0.1', ports: { http: 1, metrics: app.port } };
  [dns, reader] = await Promise.all([
    startDns(fleet),
    fleet.muster(['token', 'create', '--role', 'reader', '-n', 'default']).then(({ stdout }) => stdout.trim()),
    fleet.apply([
      workload('web-1', { address: '198.51.100.1', tags: ['primary'], weight: 3 }),
      workload('web-2', { address: '198.51.100.2' }),
      workload('web-3', { address: '2001:db8::3' }),
      workload('web-4', { address: '198.51.100.4' }, { namespace: 'outside' }),
      workload('app-1', scraped, { labels: { 'example.com/team': 'blue' } }),
      workload('app-2', scraped),
      ...Array.from({ length: 40 }, (_, i) => workload(`many-${i}`, { address: `203.0.113.${i}` })),
    ]),
  ]);
  await vi.waitFor(async () => {
    expect(await metricOf(dns, 'traffic_instances')).toBe(45);
    expect(await targetsOf('routable=true')).toHaveLength(45);
  }, 30_000);
});

describe.runIf(isInstalled('dig'))('dig', () => {
  it.each(['+notcp', '+tcp'])("gets the mesh's addresses and ports with %s", async (transport) => {
    expect(await dns.short(transport, 'web.service.muster')).toEqual(['198.51.100.1', '198.51.100.2']);
    expect(await dns.short(transport, 'web.service.default.muster', 'AAAA')).toEqual(['2001:db8::3']);
    const answer = await dns.dig(transport, 'Primary.WEB.service.muster', 'SRV');
    expect(answer).toMatch(/^Primary\.WEB\.service\.muster\.\s+0\s+IN\s+SRV\s+1 3 80 c6336401\.addr\.muster\.$/m);
    expect(answer).toMatch(/^c6336401\.addr\.muster\.\s+0\s+IN\s+A\s+198\.51\.100\.1$/m);
  });

  it.each([
    ['nothing.service.muster', 'A', /status: NXDOMAIN.*flags: qr aa rd;.*SOA/s],
    ['web.service.outside.muster', 'A', /status: NXDOMAIN/],
    ['app.service.muster', 'AAAA', /status: NOERROR.*ANSWER: 0, AUTHORITY: 1/s],
    ['example.test', 'A', /status: REFUSED.*recursion requested but not available/s],
  ])('is told why %s has no %s record', async (name, type, want) => {
    expect(await dns.dig(name, type)).toMatch(want);
  });

  it('gets a long answer whole: with EDNS at once, and without it over TCP', async () => {
    expect(await dns.dig('many.service.muster')).toMatch(/ANSWER: 40,.*udp: 1232.*\(UDP\)/s);
    expect(await dns.dig('+noedns', 'many.service.muster')).toMatch(/Truncated, retrying in TCP.*ANSWER: 40,/s);
  });

  it('follows a failure and a recovery', async () => {
    await setCheck('web-1', 'failing');
    await expect.poll(() => dns.short('web.service.muster')).toEqual(['198.51.100.2']);
    expect(await dns.dig('primary.web.service.muster')).toMatch(/status: NOERROR.*ANSWER: 0,/s);
    await setCheck('web-1', 'passing');
    await expect.poll(() => dns.short('primary.web.service.muster')).toEqual(['198.51.100.1']);
  });

  it('is still answered after a malformed packet, which gets FORMERR', async () => {
    const socket = createSocket('udp4');
    onCleanup(() => void socket.close());
    for (const packet of ['', 'scrap', 'id\0\0 and no question']) socket.send(packet, dns.port, '127.0.0.1');
    const [response] = await once(socket, 'message');
    expect(response.toString('latin1')).toBe(`id\x80\x01${'\0'.repeat(8)}`);
    expect(await dns.short('web.service.muster')).toHaveLength(2);
  });
});

describe('discovery for Prometheus', () => {
  it.each([
    ['service=web', ['198.51.100.1:80', '198.51.100.2:80', '[2001:db8::3]:80']],
    ['tag=primary&port=9100', ['198.51.100.1:9100']],
    ['labelSelector=example.com/team=blue&port=http', ['127.0.0.1:1']],
    ['service=nothing', []],
  ])("lists %s, within the caller's namespaces", async (query, want) => {
    expect(await targetsOf(query)).toEqual(want);
  });

  it('names a mistake in the query', async () => {
    expect(await discover('port=70000')).toMatchObject(problem(400, 'invalid', /port.*is not a port/));
  });

  it.runIf(isInstalled('prometheus'))(
    'gets Prometheus to scrape with its labels, and to follow a failure',
    async () => {
      const [folder, port] = [tempDir(), await reservePort()];
      const job = (job_name, query) => ({
        job_name,
        http_sd_configs: [
          {
            url: `${fleet.url}/v1/sd/prometheus?${query}`,
            refresh_interval: '200ms',
            authorization: { type: 'Bearer', credentials: reader },
          },
        ],
        relabel_configs: [
          { action: 'labelmap', regex: '__meta_muster_(namespace|service|workload|state)' },
          { action: 'labelmap', regex: '__meta_muster_label_(.+)' },
        ],
      });
      const scrape_configs = [job('all', 'service=app'), job('routable', 'service=app&routable=true')];
      writeFileSync(
        join(folder, 'config.yml'),
        JSON.stringify({ global: { scrape_interval: '200ms' }, scrape_configs }),
      );
      const flags = ['--config.file=config.yml', '--storage.tsdb.path=data', `--web.listen-address=127.0.0.1:${port}`];
      const prometheus = spawnTethered(programPath('prometheus'), flags, { cwd: folder });
      onCleanup(() => prometheus.stop(0).then(() => undefined));
      const active = async () =>
        (await send({ url: `http://127.0.0.1:${port}` }, 'GET /api/v1/targets')).body.data.activeTargets;
      const lines = async () =>
        (await active())
          .map(({ labels, health }) => `${labels.job} ${labels.workload} ${labels.state} ${health}`)
          .sort();

      await expect
        .poll(lines)
        .toEqual([
          'all app-1 healthy up',
          'all app-2 healthy up',
          'routable app-1 healthy up',
          'routable app-2 healthy up',
        ]);
      expect((await active()).map(({ labels }) => labels)).toContainEqual({
        ...{ job: 'all', instance: `127.0.0.1:${app.port}`, namespace: 'default', service: 'app' },
        ...{ workload: 'app-1', state: 'healthy', example_com_team: 'blue' },
      });
      await setCheck('app-2', 'failing');
      await expect.poll(lines).toEqual(['all app-1 healthy up', 'all app-2 unready up', 'routable app-1 healthy up']);
    },
  );
});

it.each([
  { flags: ['--dns-ttl', '1.5s'], want: '--dns-ttl: "1.5s" is not a TTL; write whole seconds' },
  { flags: ['--bind', 'localhost'], want: '--bind: "localhost" is not an IP address' },
  { flags: ['--domain', 'x'.repeat(64)], want: '--domain' },
])('dns refuses to start with $flags.0', async ({ flags, want }) => {
  const result = await muster(['serve', 'dns', '--port', '0', '--dns-port', '0', ...flags], { env: fleet.env });
  expect(result).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(want) });
});

it.runIf(isInstalled('dig'))('serves what it last knew without the bus, and says how old that is', async () => {
  const outputs = [dns, fleet.service('gateway')];
  const ages = () => Promise.all(outputs.map((output) => metricOf(output, 'traffic_age_seconds')));
  expect(await ages()).toEqual([0, 0]);
  await fleet.nats.stop();
  await expect.poll(async () => Math.min(...(await ages()))).toBeGreaterThan(0);
  expect(await dns.short('web.service.muster')).toHaveLength(2);
  expect((await send(dns, 'GET /healthz/ready')).status).toBe(200);
  expect(await targetsOf('service=web')).toHaveLength(3);

  const late = await startDns(fleet, { ready: false, args: ['--domain', 'consul', '--dns-ttl', '5'] });
  expect(await late.dig('web.service.consul')).toContain('status: SERVFAIL');
  expect((await send(late, 'GET /healthz')).status).toBe(200);
  expect((await send(late, 'GET /healthz/ready')).body).toContain('[-]has-synced failed');

  await fleet.nats.restart();
  await late.ready();
  expect(await late.dig('primary.web.service.consul')).toMatch(/consul\.\s+5\s+IN\s+A\s+198\.51\.100\.1$/m);
  await expect.poll(ages).toEqual([0, 0]);
});
