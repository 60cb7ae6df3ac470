import { readFileSync } from 'node:fs';
import { SECOND } from '@muster/contracts/core';
import { Informers, KubeApi, kubeTime, loadKubeConfig, type Endpoint, type KubeObject } from '@muster/platform/kube';
import { Host } from '@muster/platform/runtime';
import { startCluster } from '@muster/testing/lab';
import { percentile, waitFor, type Benchmark } from './benchmark.ts';
import { core, named } from './kubernetes.ts';
import { startNats, startService } from './processes.ts';

const MACHINES = 1000;
const PAIRS = 15;
const APART_MS = 2 * SECOND;
const GROUP = 'cluster.x-k8s.io';
const KINDS = ['Cluster', 'Machine', 'MachineHealthCheck'];

interface Machine extends KubeObject {
  readonly status?: { readonly conditions?: readonly { readonly type: string }[] };
}

const endpointOf = (kind: string): Endpoint => ({ apiVersion: `${GROUP}/v1beta2`, plural: `${kind.toLowerCase()}s` });
const condition = (type: string, status: string): object => ({
  type,
  status,
  lastTransitionTime: kubeTime(Date.now()),
});
const has = (machine: Machine | undefined, type: string): boolean =>
  machine?.status?.conditions?.some((each) => each.type === type) === true;

/** From a Node's change until a watch shows `OwnerRemediated` on its Machine, under a check with no timeout. */
export const machines: Benchmark = async ({ scope, scale }) => {
  const pairs = Math.max(2, Math.ceil(PAIRS * Math.min(1, scale)));
  const count = Math.max(2 * pairs, Math.ceil(MACHINES * scale));
  const [management, workload, { url: natsUrl }] = await Promise.all([
    startCluster(scope, { sync: true }),
    startCluster(scope, { sync: true }),
    startNats(scope),
  ]);
  const host = new Host('error');
  scope.defer(() => host.scope.end());
  const api = new KubeApi(host.context('bench'), loadKubeConfig(management.kubeconfig()));
  const nodes = new KubeApi(host.context('bench'), loadKubeConfig(workload.kubeconfig()));
  await Promise.all(KINDS.map((kind) => define(api, kind)));
  await management.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
  await populate(api, nodes, workload.kubeconfig(), count);

  await Promise.all(
    ['registration', 'health-aggregation', 'remediation'].map((name) => startService(scope, name, natsUrl)),
  );
  const flags = ['--cluster', 'bench', '--adapters', 'cluster-api'];
  await startService(scope, 'kube-bridge', natsUrl, ...flags, '--kubeconfig', management.kubeconfig());
  const type = { group: GROUP, versions: ['v1beta2'], kind: 'Machine', plural: 'machines' } as const;
  const watch = new Informers(api, scope).of<Machine>(type);
  await waitFor(
    'every verdict',
    () => [...watch.values()].filter((machine) => has(machine, 'HealthCheckSucceeded')).length === count,
  );

  async function time(index: number, afterMs: number): Promise<number> {
    await scope.sleep(afterMs);
    const name = `m-${index}`;
    const start = performance.now();
    await nodes.patch(core('nodes'), { name }, { status: { conditions: [condition('Ready', 'False')] } }, 'status');
    const isMarked = (): boolean => has(watch.get(`default/${name}`), 'OwnerRemediated');
    if (!(await watch.changes.until(isMarked, AbortSignal.timeout(30 * SECOND))))
      throw new Error(`gave up waiting for ${name} to be marked`);
    return performance.now() - start;
  }

  const alone: number[] = [];
  const afterAnother: number[] = [];
  for (let pair = 0; pair < pairs; pair++) {
    alone.push(await time(2 * pair, 2 * APART_MS));
    afterAnother.push(await time(2 * pair + 1, APART_MS));
  }
  return {
    machineMarkedP50Ms: { muster: percentile(alone, 50) },
    machineMarkedAfterAnotherP50Ms: { muster: percentile(afterAnother, 50) },
  };
};

async function define(api: KubeApi, kind: string): Promise<void> {
  const { plural } = endpointOf(kind);
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: 'v1beta2', served: true, storage: true, subresources: { status: {} }, schema }];
  const definition = {
    metadata: { name: `${plural}.${GROUP}` },
    spec: { group: GROUP, scope: 'Namespaced', names: { kind, plural }, versions },
  };
  await api.create({ apiVersion: 'apiextensions.k8s.io/v1', plural: 'customresourcedefinitions' }, definition);
}

async function populate(api: KubeApi, nodes: KubeApi, kubeconfig: string, count: number): Promise<void> {
  const labels = { [`${GROUP}/cluster-name`]: 'bench', pool: 'workers' };
  async function add(kind: string, name: string, spec: object, status: object): Promise<void> {
    const endpoint = endpointOf(kind);
    const annotations = kind === 'MachineHealthCheck' ? { [`${GROUP}/paused`]: '', 'muster.dev/manage': 'true' } : {};
    const object = { apiVersion: endpoint.apiVersion, kind, metadata: { ...named(name), labels, annotations }, spec };
    await api.create(endpoint, object);
    await api.patch(endpoint, named(name), { status }, 'status');
  }
  const secret = { metadata: named('bench-kubeconfig'), data: { value: readFileSync(kubeconfig, 'base64') } };
  const conditions = ['ControlPlaneInitialized', 'InfrastructureReady'].map((type) => condition(type, 'True'));
  const checks = { unhealthyNodeConditions: [{ type: 'Ready', status: 'False', timeoutSeconds: 0 }] };
  await Promise.all([
    api.create(core('secrets'), secret),
    add('Cluster', 'bench', {}, { conditions }),
    add('MachineHealthCheck', 'bench', { clusterName: 'bench', selector: { matchLabels: labels }, checks }, {}),
    ...Array.from({ length: count }, async (_, index) => {
      const node = { metadata: { name: `m-${index}` }, status: { conditions: [condition('Ready', 'True')] } };
      await nodes.create(core('nodes'), node);
      await add('Machine', node.metadata.name, { clusterName: 'bench' }, { nodeRef: node.metadata });
    }),
  ]);
}
