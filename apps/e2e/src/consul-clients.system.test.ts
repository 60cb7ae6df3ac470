import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { spawnTethered } from '@muster/platform/process';
import { onCleanup, RouterClient, startHttpServer, startInstance, tempDir } from '@muster/testing';
import { installFullPrometheus, isInstalled, programPath, reservePort } from '@muster/testing/lab';
import { beforeAll, expect, it } from 'vitest';
import { ask, startConsulAgent, startConsulFleet } from './support/consul-api.ts';
import { createToken } from './support/secrets.ts';

let agent, server, token;

beforeAll(async () => {
  const fleet = await startConsulFleet({ secured: true });
  server = new URL(fleet.service('consul-api').url).host;
  [agent, token] = await Promise.all([startConsulAgent(fleet), createToken(fleet, 'reader')]);
});

const register = (Name, ID, Port, more?) =>
  ask(agent.consul, 'PUT agent/service/register', {
    Name,
    ID,
    Port,
    Address: '127.0.0.1',
    Check: { TTL: '1h', Status: 'passing' },
    ...more,
  });
const fail = (id) => ask(agent.consul, `PUT agent/check/fail/service:${id}`);

function run(program, args, cwd = tempDir()) {
  const lines = [];
  const child = spawnTethered(program, args, { cwd, onLine: (line) => lines.push(line) });
  onCleanup(() => child.stop(0).then(() => undefined));
  return lines;
}

it.runIf(isInstalled('traefik'))("has Traefik's consulCatalog provider route to the healthy instances", async () => {
  const Tags = ['traefik.enable=true', 'traefik.http.routers.web.rule=Host(`web.default.muster`)'];
  for (const { name, ports } of [await startInstance('web-1'), await startInstance('web-2')])
    await register('web', name, ports.http, { Tags });
  const port = await reservePort();
  const provider = { 'endpoint.address': server, 'endpoint.token': token, exposedByDefault: false, watch: true };
  run(programPath('traefik'), [
    ...[
      '--global.checkNewVersion=false',
      '--global.sendAnonymousUsage=false',
      `--entryPoints.web.address=127.0.0.1:${port}`,
    ],
    '--providers.providersThrottleDuration=10ms',
    ...Object.entries(provider).map(([key, value]) => `--providers.consulCatalog.${key}=${value}`),
  ]);
  const client = new RouterClient(port);
  await expect.poll(() => client.tally('web')).toEqual({ 'web-1': 6, 'web-2': 6 });
  await fail('web-1');
  await expect.poll(() => client.tally('web')).toEqual({ 'web-2': 12 });
});

it("has Prometheus' consul_sd_configs scrape with Consul's labels", async ({ skip }) => {
  const prometheus = await installFullPrometheus();
  skip(prometheus === undefined, 'it needs micromamba');
  const [app, folder, port] = [await startHttpServer(), tempDir(), await reservePort()];
  await register('app', 'app-1', app.port, { Tags: ['scrape'], Meta: { path: '/own/metrics' } });
  const job = {
    job_name: 'consul',
    consul_sd_configs: [{ server, token, tags: ['scrape'], refresh_interval: '100ms' }],
    relabel_configs: [
      { action: 'labelmap', regex: '__meta_consul_(dc|node|service|service_id|health)' },
      { source_labels: ['__meta_consul_service_metadata_path'], target_label: '__metrics_path__' },
    ],
  };
  writeFileSync(
    join(folder, 'prometheus.yml'),
    JSON.stringify({ global: { scrape_interval: '200ms' }, scrape_configs: [job] }),
  );
  run(prometheus, [`--web.listen-address=127.0.0.1:${port}`], folder);
  const labels = async () =>
    (await (await fetch(`http://127.0.0.1:${port}/api/v1/targets`)).json()).data.activeTargets.map(
      (target) => target.labels,
    );
  const want = {
    job: 'consul',
    instance: `127.0.0.1:${app.port}`,
    dc: 'dc1',
    node: 'lab',
    service: 'app',
    service_id: 'app-1',
  };
  await expect.poll(labels).toEqual([{ ...want, health: 'passing' }]);
  await expect.poll(() => app.requests[0]?.url).toBe('/own/metrics');
  await fail('app-1');
  await expect.poll(labels).toEqual([{ ...want, health: 'critical' }]);
});

it.runIf(isInstalled('consul'))('serves the commands "services", "catalog", "watch" and "maint"', async () => {
  const atServer = [`-http-addr=${server}`, `-token=${token}`];
  const atAgent = `-http-addr=${agent.consul}`;
  const consul = async (...args) => (await promisify(execFile)(programPath('consul'), args)).stdout;
  const file = join(tempDir(), 'db.hcl');
  writeFileSync(
    file,
    'service {\n name = "db"\n port = 5432\n tags = ["primary"]\n check { ttl = "1h" status = "passing" }\n}\n',
  );
  expect(await consul('services', 'register', atAgent, file)).toContain('Registered service: db');
  await consul('services', 'register', atAgent, '-name=cache', '-port=6379');
  expect(await consul('catalog', 'services', '-tags', atAgent)).toMatch(/^db +primary$/m);
  expect(await consul('catalog', 'services', '-node=lab', atAgent)).toContain('cache\ndb\n');
  expect(await consul('catalog', 'nodes', '-service=db', atAgent)).toMatch(/^lab .* dc1$/m);
  expect(await consul('catalog', 'datacenters', ...atServer)).toBe('dc1\n');

  const lines = run(programPath('consul'), [
    'watch',
    ...atServer,
    '-type=service',
    '-service=db',
    '-passingonly=true',
    'cat',
  ]);
  const counts = () => lines.map((line) => JSON.parse(line).length);
  await expect.poll(counts).toEqual([1]);
  await consul('maint', atAgent, '-enable', '-service=db', '-reason=patching');
  await expect.poll(counts).toEqual([1, 0]);
  expect(await consul('maint', atAgent)).toMatch(/db.*patching/s);
  await consul('services', 'deregister', atAgent, '-id=db');
  expect(await consul('catalog', 'services', atAgent)).not.toContain('db');
});
