import { Informers } from '@muster/platform/kube';
import { AgentFleet } from './agents.ts';
import { percentile, waitFor, type Benchmark } from './benchmark.ts';
import { addPod, addService, setPodReady, SLICES, startBridgeLab } from './kubernetes.ts';
import { Subscriber } from './subscriber.ts';

const ENDPOINTS = 100;
const SAMPLES = 300;
/** Keeps kube-controller-manager below its limit of 20 requests a second. */
const PAUSE_MS = 50;

/** From an agent's report to a watch on EndpointSlices, beside kube-controller-manager from a Pod's status to the same watch. */
export const slices: Benchmark = async ({ scope, scale }) => {
  const { api, natsUrl, startBridge } = await startBridgeLab(scope, { controllers: ['endpointslice'], sync: true });
  await startBridge();
  const subscriber = await Subscriber.start(scope, natsUrl);
  const agents = await AgentFleet.start(scope, { natsUrl, subscriber, workloads: ENDPOINTS });
  await Promise.all(Array.from({ length: ENDPOINTS }, (_, index) => addPod(api, index, 'pods')));
  await addService(api, 'vms', { 'muster.dev/service': 'default/s-0' });
  await addService(api, 'pods', {}, { app: 'pods' });

  const watch = new Informers(api, scope).of(SLICES);
  const byService = watch.index(({ metadata }) => [metadata.labels?.['kubernetes.io/service-name'] ?? '']);
  const readyIn = (service: string): number =>
    byService
      .values(service)
      .flatMap(({ endpoints }) => endpoints ?? [])
      .filter(({ conditions }) => conditions.ready).length;
  await waitFor('both Services', () => readyIn('vms') === ENDPOINTS && readyIn('pods') === ENDPOINTS);

  async function time(service: string, ready: number, change: () => unknown): Promise<number> {
    await scope.sleep(PAUSE_MS);
    const start = performance.now();
    const changed = change();
    if (!(await watch.changes.until(() => readyIn(service) === ready, AbortSignal.timeout(30_000))))
      throw new Error(`gave up waiting for the slice of ${service}`);
    const ms = performance.now() - start;
    await changed;
    return ms;
  }

  const muster: number[] = [];
  const kubernetes: number[] = [];
  for (let sample = 0; sample < SAMPLES * scale; sample++) {
    const index = Math.floor(sample / 2) % ENDPOINTS;
    const recovers = sample % 2 === 1;
    const ready = recovers ? ENDPOINTS : ENDPOINTS - 1;
    muster.push(await time('vms', ready, () => agents.flip(index)));
    kubernetes.push(await time('pods', ready, () => setPodReady(api, index, recovers)));
  }
  return {
    sliceP50Ms: { muster: percentile(muster, 50), kubernetes: percentile(kubernetes, 50) },
    sliceP99Ms: { muster: percentile(muster, 99), kubernetes: percentile(kubernetes, 99) },
  };
};
