import { once } from 'node:events';
import { Agent, createServer, get } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Scope } from '@muster/platform/runtime';
import { reservePort } from '@muster/testing/lab';
import pLimit from 'p-limit';
import { AgentFleet } from './agents.ts';
import { percentile, waitFor, type Benchmark } from './benchmark.ts';
import { metricOf, startNats, startService } from './processes.ts';
import { Subscriber } from './subscriber.ts';

const INSTANCES = 10_000;
const SAMPLES = 300;
/** The first service has this many instances. All but two are failed, so every other request goes to the one timed. */
const FIRST_SERVICE = 100;
/** An instance that the other has been picked over so many times in a row is out. */
const STREAK = 50;

/** From an agent's report to HAProxy's last request to that instance, and the reloads that health changes cause. */
export const router: Benchmark = async ({ scope, scale }) => {
  const workloads = Math.max(FIRST_SERVICE, Math.ceil(INSTANCES * scale));
  const seen = { lastAt: 0, streak: 0 };
  const timed = await serve(scope, () => Object.assign(seen, { lastAt: performance.now(), streak: 0 }));
  const others = await serve(scope, () => seen.streak++);

  const { url: natsUrl } = await startNats(scope);
  const services = ['registration', 'health-aggregation', 'membership'];
  await Promise.all(services.map((name) => startService(scope, name, natsUrl)));
  const subscriber = await Subscriber.start(scope, natsUrl);
  const agents = await AgentFleet.start(scope, {
    natsUrl,
    subscriber,
    workloads,
    placeOf: (index) => ({ address: '127.0.0.1', ports: { http: index === 0 ? timed : others } }),
  });

  const port = await reservePort();
  const flags = ['--http-port', String(port), '--graceful-shutdown-delay', '0s', '--max-shutdown-timeout', '0s'];
  const server = await startService(scope, 'router', natsUrl, ...flags);
  const metric = (name: string): Promise<number> => metricOf(server, name);
  await waitFor('the router to know every instance', async () => (await metric('traffic_instances')) === workloads);
  const reloadsBefore = await metric('router_reloads_total');
  await pLimit(256).map([...Array(workloads).keys()].slice(2), (index) => agents.change([index]));

  const agent = new Agent({ keepAlive: true });
  scope.defer(() => agent.destroy());
  async function requestUntil(condition: () => boolean): Promise<void> {
    const deadline = performance.now() + 30_000;
    while (!condition()) {
      if (performance.now() > deadline) throw new Error('gave up waiting for traffic to follow health');
      await new Promise((resolve, reject) => {
        const options = { host: '127.0.0.1', port, agent, headers: { host: 's-0.default.muster' } };
        get(options, (response) => response.resume().once('end', resolve)).once('error', reject);
      });
    }
  }

  const samples: number[] = [];
  for (let sample = 0; sample < SAMPLES * scale; sample++) {
    const since = performance.now();
    await requestUntil(() => seen.lastAt > since);
    const reportedAt = performance.now();
    await Promise.all([agents.change([0]), requestUntil(() => seen.streak >= STREAK)]);
    samples.push(Math.max(0, seen.lastAt - reportedAt));
    await agents.change([0]);
  }
  return {
    routerP50Ms: { muster: percentile(samples, 50) },
    routerP99Ms: { muster: percentile(samples, 99) },
    routerReloads: { muster: (await metric('router_reloads_total')) - reloadsBefore },
  };
};

async function serve(scope: Scope, onRequest: () => unknown): Promise<number> {
  const server = createServer((_request, response) => {
    onRequest();
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  scope.defer(() => server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}
