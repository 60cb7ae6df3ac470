import { streams } from '@muster/contracts';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { waitFor, type Benchmark } from './benchmark.ts';
import { addPod, addService, named, podAddress, SLICES, startBridgeLab } from './kubernetes.ts';
import { Subscriber } from './subscriber.ts';

const SERVICES = 100;
const PODS_PER_SERVICE = 100;
const SETTLE_MS = 2000;
/** Longer than a watch lasts, so that reopening one is part of it. */
const REST_MS = 50_000;

/**
 * The bridge's memory with 10,000 registered pods, also while it lists them again after an outage, and what it writes
 * to either side while nothing changes.
 */
export const pods: Benchmark = async ({ scope, scale }) => {
  const { cluster, api, natsUrl, startBridge } = await startBridgeLab(scope, {});
  const services = Math.ceil(SERVICES * scale);
  for (let service = 0; service < services; service++) {
    const app = `app-${service}`;
    const indexes = Array.from({ length: PODS_PER_SERVICE }, (_, i) => service * PODS_PER_SERVICE + i);
    await Promise.all(indexes.map((index) => addPod(api, index, app)));
    await addService(api, app, { 'muster.dev/register': 'true' }, { app });
    const slice = {
      metadata: { ...named(app), labels: { 'kubernetes.io/service-name': app } },
      addressType: 'IPv4',
      ports: [{ name: 'http', port: 8080 }],
      endpoints: indexes.map((index) => ({
        addresses: [podAddress(index)],
        conditions: { ready: true, serving: true, terminating: false },
        targetRef: { kind: 'Pod', ...named(`pod-${index}`) },
        nodeName: 'n1',
      })),
    };
    await api.create(SLICES, slice);
  }

  const subscriber = await Subscriber.start(scope, natsUrl);
  const routable = new Set<string>();
  subscriber.events.on(scope, (event) => event.routable && routable.add(event.workload));
  const start = performance.now();
  const bridge = await startBridge();
  const metric = async (name: string): Promise<number> => {
    const lines = (await (await fetch(`${bridge.url}/metrics`)).text()).split('\n');
    return Number(
      lines
        .find((line) => line.startsWith(name))
        ?.split(' ')
        .at(-1),
    );
  };
  let peakBytes = 0;
  async function sampleUntil(what: string, isDone: () => boolean | Promise<boolean>): Promise<void> {
    await waitFor(what, async () => {
      await scope.sleep(250);
      peakBytes = Math.max(peakBytes, await metric('process_resident_memory_bytes'));
      return isDone();
    });
  }
  await sampleUntil('every pod', () => routable.size === services * PODS_PER_SERVICE);
  const importSeconds = (performance.now() - start) / 1000;

  const connection = await connect({ servers: natsUrl });
  scope.defer(() => connection.close());
  const manager = await jetstreamManager(connection);
  const stored = async (name: string): Promise<number> => (await manager.streams.info(name)).state.last_seq;
  const writes = async (): Promise<number> =>
    (await metric('muster_kube_writes_total')) +
    (await stored(streams.health.name)) +
    (await stored(streams.resources.name));
  await scope.sleep(SETTLE_MS);
  const before = await writes();
  const restUntil = performance.now() + REST_MS * Math.min(1, scale);
  await sampleUntil('the end of the rest', () => performance.now() > restUntil);
  const restBytes = await metric('process_resident_memory_bytes');

  await cluster.killApiServer();
  await cluster.startApiServer();
  await sampleUntil('the second list', async () => (await fetch(`${bridge.url}/healthz/ready`)).ok);
  return {
    podImportSeconds: { muster: importSeconds },
    bridgePeakMb: { muster: peakBytes / 1e6 },
    bridgeAtRestMb: { muster: restBytes / 1e6 },
    writesAtRest: { muster: (await writes()) - before },
  };
};
