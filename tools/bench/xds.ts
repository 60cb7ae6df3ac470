import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { hostAndPort, type Scope } from '@muster/platform/runtime';
import { reservePort } from '@muster/testing/lab';
import pLimit from 'p-limit';
import { AgentFleet } from './agents.ts';
import { percentile, waitFor, within, type Benchmark, type Run } from './benchmark.ts';
import { Deployment } from './deployment.ts';
import { registerFleet } from './load.ts';
import { startNats, startService } from './processes.ts';
import { Subscriber } from './subscriber.ts';

const WORKLOADS = 100_000;
const CLIENTS = 1000;
const WARM_UP_CHANGES = 5;
const CHANGES = 30;
const REST_MS = 300;

export const endpointsOf = (name: string): object => ({
  type_url: 'type.googleapis.com/envoy.config.endpoint.v3.ClusterLoadAssignment',
  resource_names: [name],
});
const ENDPOINTS = endpointsOf('s-0.default.muster');

async function startXds(scope: Scope, natsUrl: string): Promise<string> {
  const port = await reservePort();
  await startService(scope, 'xds', natsUrl, '--xds-port', String(port));
  return hostAndPort('127.0.0.1', port);
}

/** From a report until the last client, each on its own connection, has the service's 100 instances. */
async function lastClient({ scope, scale, connections }: Run): Promise<number[]> {
  const { openXds } = await import('@muster/testing/xds');
  const [workloads, size] = [Math.ceil(WORKLOADS * scale), Math.ceil(CLIENTS * scale)];
  const { url: natsUrl } = await startNats(scope);
  const deployment = await Deployment.start(scope, { natsUrl, workloads, connections });
  await registerFleet(deployment, workloads);
  const address = await startXds(scope, natsUrl);
  await deployment.whenAtRest();

  // The clients share one thread, so none acknowledges until all have the change.
  let acknowledgements: (() => void)[] = [];
  let lastAt = 0;
  const join = (): Promise<void> =>
    new Promise((resolve) => {
      const stream = openXds(scope, address, ({ nonce }) => {
        lastAt = performance.now();
        acknowledgements.push(() => stream.request({ ...ENDPOINTS, response_nonce: nonce }));
        resolve();
      });
      stream.request(ENDPOINTS);
    });
  await pLimit(50).map(Array(size).keys(), join);
  const samples: number[] = [];
  while (samples.length < WARM_UP_CHANGES + CHANGES) {
    for (const acknowledge of acknowledgements) acknowledge();
    acknowledgements = [];
    await scope.sleep(REST_MS);
    const start = performance.now();
    await deployment.change([0]);
    await waitFor('every client to have the change', () => acknowledgements.length === size);
    samples.push(lastAt - start);
  }
  return samples.slice(WARM_UP_CHANGES);
}

/** From a report to the last call that reaches the failed instance, of a gRPC client that sends without pause. */
async function lastCall({ scope }: Run): Promise<{ samples: number[]; failures: number }> {
  const { dialByXds, startNamedServer } = await import('@muster/testing/xds');
  let lastAt = 0;
  const servers = await Promise.all(
    [0, 1, 2].map((index) => startNamedServer(scope, 'ok', () => index === 0 && (lastAt = performance.now()))),
  );
  const { url: natsUrl } = await startNats(scope);
  await Promise.all(
    ['registration', 'health-aggregation', 'membership'].map((name) => startService(scope, name, natsUrl)),
  );
  const subscriber = await Subscriber.start(scope, natsUrl);
  const placeOf = (index: number): { address: string; ports: { grpc: number } } => ({
    address: '127.0.0.1',
    ports: { grpc: servers[index]?.port ?? 0 },
  });
  const agents = await AgentFleet.start(scope, { natsUrl, subscriber, workloads: servers.length, placeOf });
  const xds_servers = [{ server_uri: await startXds(scope, natsUrl), channel_creds: [{ type: 'insecure' }] }];
  const call = dialByXds(
    scope,
    'xds:///s-0.default.muster',
    JSON.stringify({ xds_servers, node: { id: 'bench', locality: {} } }),
  );
  await waitFor('a first answer', async () => (await call()) === 'ok');

  // A full collection would stop the client and the agent that reports, both in this process, for up to 50 ms.
  setFlagsFromString('--expose-gc');
  const collectGarbage = runInNewContext('gc') as () => void;
  const samples: number[] = [];
  let failures = 0;
  const isDone = (): boolean => samples.length === WARM_UP_CHANGES + CHANGES;
  const send = async (): Promise<void> => {
    while (!isDone()) if ((await call()) !== 'ok') failures++;
  };
  const load = send();
  while (!isDone()) {
    collectGarbage();
    const back = performance.now();
    await waitFor('the instance to get calls', () => lastAt > back);
    const start = performance.now();
    agents.flip(0);
    await scope.sleep(REST_MS);
    samples.push(Math.max(0, lastAt - start));
    agents.flip(0);
  }
  await load;
  return { samples: samples.slice(WARM_UP_CHANGES), failures };
}

export const xds: Benchmark = async (run) => {
  const { samples, failures } = await within(run, lastCall);
  const clients = await within(run, lastClient);
  return {
    lastCallP50Ms: { muster: percentile(samples, 50) },
    lastCallSlowestMs: { muster: Math.max(...samples) },
    failedCalls: { muster: failures },
    lastClientP50Ms: { muster: percentile(clients, 50) },
    lastClientP90Ms: { muster: percentile(clients, 90) },
  };
};
