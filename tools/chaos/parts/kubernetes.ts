import { KubeApi, loadKubeConfig } from '@muster/platform/kube';
import { startCluster } from '@muster/testing/lab';
import { addPod, addService, core, named, podAddress, SLICES, type Slice } from '../../bench/kubernetes.ts';
import { FLEET_NAMESPACE } from '../history.ts';
import { CLUSTER } from '../secrets.ts';
import { keepRunning } from '../until.ts';
import type { World } from '../world.ts';
import { outputView, type Running } from './part.ts';

const PODS = Array.from({ length: 10 }, (_, index) => index + 0x1000);
/** Kubernetes refuses the first rack's addresses, which are of loopback. */
const RACK = 'rack-1';

/** Pods become workloads, and a rack is put behind a Service. There is no controller, so this writes the pods' slice. */
export async function startKubernetes(world: World): Promise<Running> {
  const { scope, context, services, archive } = world;
  const cluster = await startCluster(scope);
  const api = new KubeApi(context, loadKubeConfig(cluster.kubeconfig()));
  const [dice, unready] = [world.dice.named('pods'), new Set<number>()];
  const endpoints = (): object[] =>
    PODS.map((pod) => ({
      addresses: [podAddress(pod)],
      conditions: { ready: !unready.has(pod), serving: !unready.has(pod) },
      targetRef: { kind: 'Pod', ...named(`pod-${pod}`) },
    }));

  await api.create(core('nodes'), { metadata: { name: 'n1' } });
  await Promise.all(PODS.map((pod) => addPod(api, pod, 'pods')));
  await addService(api, 'pods', { 'muster.dev/register': 'true' }, { app: 'pods' });
  await addService(api, RACK, { 'muster.dev/service': `${FLEET_NAMESPACE}/${RACK}` });
  const metadata = { ...named('pods'), labels: { 'kubernetes.io/service-name': 'pods' } };
  const slice = { metadata, addressType: 'IPv4', ports: [{ name: 'http', port: 8080 }], endpoints: endpoints() };
  await api.create(SLICES, slice);
  keepRunning(world, () => api.patch(SLICES, named('pods'), { endpoints: endpoints() }).catch(() => undefined));
  const flags = ['--cluster', CLUSTER, '--adapters', 'pods,slices', '--kubeconfig', cluster.kubeconfig()];
  await services.start('kube-bridge', { place: CLUSTER, flags });

  async function readyAddresses(service: string): Promise<string[]> {
    const query = { labelSelector: `kubernetes.io/service-name=${service}` };
    const { items } = await api.read<{ items: Slice[] }>(`/apis/${SLICES.apiVersion}/${SLICES.plural}`, { query });
    const all = items.flatMap((each) => each.endpoints ?? []);
    return all.flatMap(({ addresses, conditions }) => (conditions.ready ? addresses : []));
  }
  function flip(): void {
    const pod = dice.pick(PODS);
    if (!unready.delete(pod)) unready.add(pod);
  }
  return {
    truth: () => PODS.map((pod) => [`pod-${pod}.pods.${CLUSTER}`, unready.has(pod) ? 'unready' : 'healthy']),
    change: (round) => round.every(700, flip),
    views: { slices: outputView(archive, [RACK], readyAddresses) },
    apiServer: { kill: () => cluster.killApiServer(), start: () => cluster.startApiServer() },
  };
}
