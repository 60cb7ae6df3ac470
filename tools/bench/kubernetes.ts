import { KubeApi, loadKubeConfig, type Endpoint, type KubeObject, type ResourceType } from '@muster/platform/kube';
import { Host, type Scope } from '@muster/platform/runtime';
import { startCluster, type Cluster } from '@muster/testing/lab';
import { startNats, startService, type RunningService } from './processes.ts';

export interface Slice extends KubeObject {
  readonly endpoints?:
    readonly { readonly addresses: readonly string[]; readonly conditions: { readonly ready?: boolean } }[] | null;
}

export const SLICES: ResourceType<Slice> & Endpoint = {
  group: 'discovery.k8s.io',
  versions: ['v1'],
  apiVersion: 'discovery.k8s.io/v1',
  kind: 'EndpointSlice',
  plural: 'endpointslices',
};
export const core = (plural: string): Endpoint => ({ apiVersion: 'v1', plural });
export const named = (name: string): { namespace: string; name: string } => ({ namespace: 'default', name });

export interface BridgeLab {
  readonly cluster: Cluster;
  readonly api: KubeApi;
  readonly natsUrl: string;
  readonly startBridge: () => Promise<RunningService>;
}

/** A cluster with one Node, and the services that the bridge works with. */
export async function startBridgeLab(scope: Scope, options: Parameters<typeof startCluster>[1]): Promise<BridgeLab> {
  const [cluster, { url: natsUrl }] = await Promise.all([startCluster(scope, options), startNats(scope)]);
  await Promise.all(
    ['registration', 'health-aggregation', 'membership'].map((name) => startService(scope, name, natsUrl)),
  );
  const host = new Host('error');
  scope.defer(() => host.scope.end());
  const api = new KubeApi(host.context('bench'), loadKubeConfig(cluster.kubeconfig()));
  await api.create(core('nodes'), { metadata: { name: 'n1' } });
  const flags = ['--cluster', 'bench', '--adapters', 'pods,slices', '--kubeconfig', cluster.kubeconfig()];
  return { cluster, api, natsUrl, startBridge: () => startService(scope, 'kube-bridge', natsUrl, ...flags) };
}

export async function addService(api: KubeApi, name: string, annotations: object, selector?: object): Promise<void> {
  const service = {
    metadata: { ...named(name), annotations },
    spec: { selector, ports: [{ name: 'http', port: 8080 }] },
  };
  await api.create(core('services'), service);
}

export const podAddress = (index: number): string => `198.18.${index >> 8}.${index & 255}`;

export async function setPodReady(api: KubeApi, index: number, isReady: boolean): Promise<void> {
  const conditions = [{ type: 'Ready', status: isReady ? 'True' : 'False' }];
  const status = { phase: 'Running', hostIP: '203.0.113.1', podIP: podAddress(index), conditions };
  await api.patch(core('pods'), named(`pod-${index}`), { status }, 'status');
}

/** A ready pod, with about as much in it as a Deployment's. */
export async function addPod(api: KubeApi, index: number, app: string): Promise<void> {
  const env = Array.from({ length: 20 }, (_, i) => ({ name: `SETTING_${i}`, value: `the value of setting ${i}` }));
  const labels = { app, version: 'v1', 'pod-template-hash': '7d9c6b5f48' };
  const containers = [{ name: 'app', image: 'example.com/app:1', env, ports: [{ name: 'http', containerPort: 8080 }] }];
  const pod = { metadata: { ...named(`pod-${index}`), labels }, spec: { nodeName: 'n1', containers } };
  await api.create(core('pods'), pod);
  await setPodReady(api, index, true);
}
