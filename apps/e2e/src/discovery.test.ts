import { Resolver } from 'node:dns/promises';
import { metricIn } from '@muster/testing';
import { beforeAll, describe, expect, it } from 'vitest';
import { startDiscovery } from './support/discovery.ts';
import { problem, send } from './support/http.ts';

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
