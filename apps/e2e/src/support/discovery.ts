import { expect, vi } from 'vitest';
import { startFleet } from './fleet.ts';
import { send } from './http.ts';
import { manifest } from './scenarios.ts';

const bearer = (token) => ({ authorization: `Bearer ${token}` });

const workload = (name, spec, metadata?) =>
  manifest('Workload', name, { service: name.replace(/-\d+$/, ''), ports: { http: 80 }, ...spec }, metadata);

/** A fleet with credentials and the services `web` and `app`, and a token that reads the default namespace. */
export async function startDiscovery(metricsPort = 9100) {
  const services = ['registration', 'health-aggregation', 'membership', 'gateway'];
  const fleet = await startFleet({ secured: true, services });
  const scraped = { address: '127.0.0.1', ports: { http: 1, metrics: metricsPort } };
  const [{ stdout }] = await Promise.all([
    fleet.muster(['token', 'create', '--role', 'reader', '-n', 'default']),
    fleet.apply([
      workload('web-4', { address: '198.51.100.4' }, { namespace: 'outside' }),
      workload('web-1', { address: '198.51.100.1', tags: ['primary'] }),
      workload('web-2', { address: '198.51.100.2' }),
      workload('web-3', { address: '2001:db8::3' }),
      workload('app-1', scraped, { labels: { 'example.com/team': 'blue' } }),
      workload('app-2', scraped),
    ]),
  ]);
  const reader = stdout.trim();
  const discover = (query) => send(fleet, `GET /v1/sd/prometheus?${query}`, undefined, bearer(reader));
  const targetsOf = async (query) => (await discover(query)).body.flatMap(({ targets }) => targets).sort();
  const isFilled = async () => expect(await targetsOf('routable=true')).toHaveLength(5);
  await vi.waitFor(isFilled, { timeout: 45_000, interval: 10 });

  async function setCheck(name, status) {
    const line = `PUT /v1/namespaces/default/workloads/${name}/checks/deploy`;
    expect(
      (await send(fleet, line, { status, role: 'readiness' }, bearer(fleet.env.MUSTER_TOKEN))).status,
    ).toBeLessThan(300);
  }
  return { fleet, reader, discover, targetsOf, setCheck };
}
