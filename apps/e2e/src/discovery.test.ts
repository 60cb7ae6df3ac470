import { Resolver } from 'node:dns/promises';
import { metricIn } from '@muster/testing';
import { beforeAll, describe, expect, it } from 'vitest';
import { startDiscovery } from './support/discovery.ts';
import { startFleet } from './support/fleet.ts';
import { problem, send } from './support/http.ts';
import { manifest } from './support/scenarios.ts';

let fleet, discover, targetsOf, setCheck;
beforeAll(async () => void ({ fleet, discover, targetsOf, setCheck } = await startDiscovery()));

it("has DNS give the mesh's addresses through a failure and a recovery", async () => {
  const dns = await fleet.startService('dns', { args: ['--dns-port', '0'] });
  const resolver = new Resolver();
  resolver.setServers([JSON.parse(await dns.waitForLine('answering queries')).address]);
  const addresses = (name) => resolver.resolve4(name).catch(({ code }) => code);
  await expect.poll(() => addresses('web.service.muster')).toHaveLength(2);
  expect(await addresses('web.service.outside.muster')).toBe('ENOTFOUND');

  await setCheck('web-1', 'failing');
  await expect.poll(() => addresses('web.service.muster')).toEqual(['198.51.100.2']);
  expect(await addresses('primary.web.service.muster')).toBe('ENODATA');
  await setCheck('web-1', 'passing');
  await expect.poll(() => addresses('primary.web.service.muster')).toEqual(['198.51.100.1']);
});

it("answers to a Consul service's name as written, in DNS, for Prometheus and in the command line", async () => {
  const fleet = await startFleet({ services: ['registration', 'health-aggregation', 'membership', 'gateway'] });
  const services = [
    { name: 'Disk_Exporter', address: '198.51.100.1', port: 1 },
    { name: 'disk_exporter', address: '198.51.100.2', port: 2, id: 'other' },
    { name: 'disk.exporter', address: 'shop_cart_1', port: 3 },
  ];
  const [dns] = await Promise.all([
    fleet.startService('dns', { args: ['--dns-port', '0', '--domain', 'consul'] }),
    fleet.startAgent(`name: vm-1\n---\n${JSON.stringify({ services })}`),
  ]);
  const resolver = new Resolver();
  resolver.setServers([JSON.parse(await dns.waitForLine('answering queries')).address]);
  const ask = (name, type) => resolver.resolve(`${name}.service.consul`, type).catch(({ code }) => code);
  await expect.poll(() => ask('disk_exporter', 'A')).toHaveLength(2);
  await expect.poll(() => ask('disk.exporter', 'SRV')).toMatchObject([{ name: 'shop_cart_1', port: 3 }]);

  const get = async (path) => (await send(fleet, `GET /v1/${path}`)).body;
  const named = async () =>
    (await get('sd/prometheus?service=Disk_Exporter')).map((g) => g.labels.__meta_muster_service);
  await expect.poll(async () => (await named()).sort()).toEqual(['Disk_Exporter', 'disk_exporter']);

  await fleet.apply([manifest('Maintenance', 'disks', { service: 'DISK_EXPORTER' })]);
  await expect
    .poll(async () => (await get('services?service=disk_exporter')).items)
    .toMatchObject([{ service: 'Disk_Exporter', states: { maintenance: 2 } }]);
  expect((await fleet.muster(['get', 'service', 'Disk_Exporter'])).stdout).toMatch(/\bDisk_Exporter /);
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

  it('serves what it last knew without the bus, and says how old that is', async () => {
    const age = async () => metricIn((await send(fleet, 'GET /metrics')).body, 'muster_traffic_age_seconds');
    expect(await age()).toBe(0);
    await fleet.nats.stop();
    await expect.poll(age).toBeGreaterThan(0);
    expect(await targetsOf('service=web')).toHaveLength(3);

    await fleet.nats.restart();
    await expect.poll(age).toBe(0);
    for (const name of ['auth', 'registration', 'health-aggregation', 'gateway']) await fleet.service(name).ready();
  });
});
