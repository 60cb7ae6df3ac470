import { healthEvents, kinds, Workload } from '@muster/contracts';
import { Bus } from '@muster/platform/nats';
import { Host, type Scope } from '@muster/platform/runtime';
import { applyResource, Store } from '@muster/platform/store';
import { startConsul, type Consul } from '@muster/testing/lab';
import pLimit from 'p-limit';
import { Pool } from 'undici';
import { waitFor, type Benchmark } from './benchmark.ts';
import { runMuster, startNats, startService } from './processes.ts';

const WORKLOADS = 10_000;
const SERVICES = 100;
/** A transaction takes 64 operations, and a workload is three: its node, its service and its check. */
const PER_TRANSACTION = 21;
const TRANSACTIONS_IN_FLIGHT = 8;

type Entry = Readonly<{ Node: { Node: string }; Service: object; Checks: object[] }>;

const addressOf = (index: number): string => `198.18.${index >> 8}.${index & 255}`;

/** Workloads per second into an empty Consul, from when the bridge leads, beside a bare client that sends transactions. */
export const consulSync: Benchmark = async ({ scope, scale }) => {
  const count = Math.ceil(WORKLOADS * scale);
  const bridged = scope.child();
  const [consul, natsUrl] = await Promise.all([startConsul(bridged), startFleet(bridged, count)]);

  let start = 0;
  const args = ['serve', 'consul-bridge', '--port', '0', '--nats-url', natsUrl, '--cluster', 'bench'];
  const unset = Object.keys(process.env).flatMap((name) => (name.startsWith('CONSUL_') ? [[name, ''] as const] : []));
  const onLine = (line: string): void => {
    if (line.includes('"msg":"leading"')) start ||= performance.now();
    else if (!line.includes('"level":"info"') && !bridged.isOver()) console.error(line);
  };
  runMuster(bridged, args, onLine, { ...process.env, ...Object.fromEntries(unset), CONSUL_HTTP_ADDR: consul.url });
  const checksIn = async (path: string): Promise<number> => (await consul.call<object[]>('GET', path)).length;
  // Counting them all would slow Consul down, so that waits until the last is in.
  const lastNode = `bench-${addressOf(count - 1).replaceAll('.', '-')}-virtual`;
  await waitFor('the last workload', async () => (await checksIn(`health/node/${lastNode}`)) > 0);
  let end = 0;
  await waitFor('every workload', async () => {
    end = performance.now();
    return (await checksIn('health/state/passing?node-meta=managed-by:muster')) === count;
  });

  const entries = await pLimit(1).map(Array(SERVICES).keys(), (index) =>
    consul.call<Entry[]>('GET', `health/service/s-${index}`),
  );
  await bridged.end();
  const bareMs = await replay(scope, await startConsul(scope), entries.flat());
  return { consulSyncPerSecond: { muster: (1000 * count) / (end - start), consul: (1000 * count) / bareMs } };
};

/** A fleet of healthy workloads, each on a host of its own. Gives the URL of its bus. */
async function startFleet(scope: Scope, count: number): Promise<string> {
  const { url } = await startNats(scope, 'default');
  await Promise.all(['registration', 'health-aggregation', 'membership'].map((name) => startService(scope, name, url)));
  const host = new Host('error');
  scope.defer(() => host.scope.end());
  const store = new Store(Bus.forService(host.context('bench'), { natsUrl: url }));
  const routable = store.table(healthEvents).index((event) => (event.routable && event.mesh !== '' ? ['all'] : []));
  store.start();
  await waitFor('the store', () => store.synced);
  const add = async (index: number): Promise<void> => {
    const metadata = { namespace: 'default', name: `vm-${index}` };
    const spec = { service: `s-${index % SERVICES}`, address: addressOf(index), ports: { http: 8080 }, tags: ['v1'] };
    await applyResource(store.bus, kinds.Workload, Workload.create({ metadata, spec }));
  };
  await pLimit(64).map(Array(count - 1).keys(), add);
  await add(count - 1);
  await waitFor('their health', () => routable.keys('all').size === count);
  await host.scope.end();
  return url;
}

/** Writes the same nodes, services and checks, from bodies that are made beforehand. Gives the milliseconds. */
async function replay(scope: Scope, consul: Consul, entries: readonly Entry[]): Promise<number> {
  const operations = entries.map(({ Node, Service, Checks }) => [
    { Node: { Verb: 'set', Node } },
    { Service: { Verb: 'set', Node: Node.Node, Service } },
    { Check: { Verb: 'set', Check: Checks[0] } },
  ]);
  const bodies = Array.from({ length: Math.ceil(entries.length / PER_TRANSACTION) }, (_, index) =>
    JSON.stringify(operations.slice(index * PER_TRANSACTION, (index + 1) * PER_TRANSACTION).flat(), withoutDefaults),
  );
  const pool = new Pool(consul.url);
  scope.defer(() => pool.destroy());
  const start = performance.now();
  await pLimit(TRANSACTIONS_IN_FLIGHT).map(bodies, async (body) => {
    const response = await pool.request({ method: 'PUT', path: '/v1/txn', body });
    const text = await response.body.text();
    if (response.statusCode !== 200) throw new Error(`Consul refused a transaction: ${text}`);
  });
  return performance.now() - start;
}

const FILLED_IN =
  /^(.*Index|Datacenter|TaggedAddresses|Proxy|Connect|Definition|EnableTagOverride|Service(Name|Tags))$/;

/** What Consul fills in by itself would only make the bare client's bodies longer than the bridge's. */
const withoutDefaults = (key: string, value: unknown): unknown =>
  FILLED_IN.test(key) || value === '' ? undefined : value;
