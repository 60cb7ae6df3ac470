import { SECOND } from '@muster/contracts/core';
import type { Scope } from '@muster/platform/runtime';
import { startConsul } from '@muster/testing/lab';
import pLimit from 'p-limit';
import { Client, Pool, type Dispatcher } from 'undici';
import { percentile, within, type Benchmark, type Run } from './benchmark.ts';
import { ConsulFleet } from './catalog.ts';
import { Deployment } from './deployment.ts';
import { registerFleet } from './load.ts';
import { startNats, startService } from './processes.ts';

const WORKLOADS = 100_000;
const READERS = 16;
const READ_MS = 10 * SECOND;
const BLOCKING = 1000;
const WARM_UP_CHANGES = 2;
const CHANGES = 15;
/** Lets every blocking query be asked again and come to rest. */
const REST_MS = 2 * SECOND;

type Measures = Record<'readsPerSecond' | 'plainReadsPerSecond' | 'lastBlockingQueryP50Ms', number>;

/** Go's client, which Traefik, Prometheus and consul-template use, asks for this. */
const GZIP = { 'accept-encoding': 'gzip' };

/** Gives the index. The body is received and not read. */
async function get(client: Dispatcher, path: string, headers: Record<string, string>): Promise<string> {
  const response = await client.request({ method: 'GET', path, headers });
  for await (const chunk of response.body) if (response.statusCode !== 200) throw new Error(String(chunk));
  return String(response.headers['x-consul-index']);
}

/** Each read is of another of the fleet's services. */
async function readRate(scope: Scope, url: string, services: number, headers: Record<string, string>): Promise<number> {
  const pool = new Pool(url);
  scope.defer(() => pool.destroy());
  const start = performance.now();
  let reads = 0;
  const read = async (): Promise<void> => {
    while (performance.now() < start + READ_MS)
      await get(pool, `/v1/health/service/s-${reads++ % services}?stale`, headers);
  };
  await Promise.all(Array.from({ length: READERS }, read));
  return (SECOND * reads) / (performance.now() - start);
}

async function lastBlockingQuery(scope: Scope, url: string, count: number, change: () => unknown): Promise<number> {
  const clients = Array.from({ length: count }, () => new Client(url));
  scope.defer(() => Promise.all(clients.map((client) => client.destroy())));
  const path = '/v1/health/service/s-0?stale';
  let indexes = await pLimit(50).map(clients, (client) => get(client, path, GZIP));
  const samples: number[] = [];
  while (samples.length < WARM_UP_CHANGES + CHANGES) {
    const answers = Promise.all(clients.map((client, at) => get(client, `${path}&index=${indexes[at] ?? ''}`, GZIP)));
    await scope.sleep(REST_MS);
    const start = performance.now();
    const [next] = await Promise.all([answers, change()]);
    samples.push(performance.now() - start);
    if (next.some((index, at) => index === indexes[at])) throw new Error('a query ended without the change');
    indexes = next;
  }
  return percentile(samples.slice(WARM_UP_CHANGES), 50);
}

async function measure(
  { scope, scale }: Run,
  url: string,
  workloads: number,
  change: () => unknown,
): Promise<Measures> {
  const services = Math.ceil(workloads / 100);
  return {
    readsPerSecond: await readRate(scope, url, services, GZIP),
    plainReadsPerSecond: await readRate(scope, url, services, {}),
    lastBlockingQueryP50Ms: await lastBlockingQuery(scope, url, Math.ceil(BLOCKING * scale), change),
  };
}

/** Consul's HTTP API, from Muster and from Consul, with the same fleet and the same client. */
export const consulApi: Benchmark = async (run) => {
  const workloads = Math.ceil(WORKLOADS * run.scale);
  const muster = await within(run, async (part) => {
    const { url: natsUrl } = await startNats(part.scope);
    const deployment = await Deployment.start(part.scope, { natsUrl, workloads, connections: run.connections });
    await registerFleet(deployment, workloads);
    const { url } = await startService(part.scope, 'consul-api', natsUrl);
    await deployment.whenAtRest();
    return measure(part, url, workloads, () => deployment.change([0]));
  });
  const consul = await within(run, async (part) => {
    const { url } = await startConsul(part.scope);
    const catalog = new ConsulFleet(part.scope, url, workloads);
    await registerFleet(catalog, workloads);
    return measure(part, url, workloads, () => catalog.write([0]));
  });
  const keys = Object.keys(muster) as (keyof Measures)[];
  return Object.fromEntries(keys.map((key) => [key, { muster: muster[key], consul: consul[key] }]));
};
