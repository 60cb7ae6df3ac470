import type { RemediationPolicy, Workload } from '@muster/contracts';
import { MACHINE_API, openShiftMachineToWorkload } from '../foreign/machine-api.ts';
import {
  CLUSTER_NAME,
  clusterNameOf,
  machineToWorkload,
  pauseWithCluster,
  type KubeCluster,
  type KubeMachine,
} from '../foreign/machines.ts';
import { nodeToWorkload, type KubeNode } from '../foreign/nodes.ts';
import type { Problem } from '../problems.ts';
import type { Item } from './read.ts';
import type { ReportedHealth } from './schemas.ts';

const CLUSTER_NAMESPACE = 'cluster.x-k8s.io/cluster-namespace';

export interface Listed {
  /** As in the input. */
  readonly name: string;
  readonly workload: Workload;
  readonly health: ReportedHealth;
}

/** Policies and their possible targets, as a bridge would store them. */
export interface Assembly {
  readonly policies: Extract<Item, { policy: RemediationPolicy }>[];
  readonly workloads: Listed[];
  readonly warnings: Problem[];
  readonly errors: Problem[];
}

type Index = ReadonlyMap<string, Item>;

const problemOf = ({ place }: Item, field: string, message: string): Problem => ({ ...place, field, message });
const keyOf = (kind: string, ...names: (string | undefined)[]): string => JSON.stringify([kind, ...names]);

/** Cluster API annotates a Node with its cluster, which is all that tells two Nodes of one name apart. */
const homeOf = ({ metadata: { annotations = {} } }: KubeNode): (string | undefined)[] => [
  annotations[CLUSTER_NAME] && annotations[CLUSTER_NAMESPACE],
  annotations[CLUSTER_NAME],
];

function keyOfItem(item: Item): string | undefined {
  if (item.kind === 'Node') return keyOf('Node', ...homeOf(item.node), item.node.metadata.name);
  if (item.kind !== 'Cluster' && !('machine' in item)) return undefined;
  const { namespace, name } = (item.kind === 'Cluster' ? item.cluster : item.machine).metadata;
  return keyOf(item.kind, namespace, name);
}

function indexOf(items: readonly Item[]): { index: Index; errors: Problem[] } {
  const index = new Map<string, Item>();
  const errors: Problem[] = [];
  for (const item of items) {
    const key = keyOfItem(item);
    if (key === undefined) continue;
    const first = index.get(key);
    if (!first) {
      index.set(key, item);
      continue;
    }
    const { file = '', line = 1 } = first.place;
    const cure = item.kind === 'Node' ? `remove one, or annotate each with its ${CLUSTER_NAME}` : 'remove one';
    const kind = 'machine' in item ? 'Machine' : item.kind;
    errors.push(problemOf(item, 'metadata.name', `a ${kind} of this name is already at ${file}:${line}; ${cure}`));
  }
  return { index, errors };
}

function findCluster(index: Index, namespace: string, name: string | undefined): KubeCluster | undefined {
  const item = index.get(keyOf('Cluster', namespace, name));
  return item?.kind === 'Cluster' ? item.cluster : undefined;
}

/** A Node that does not say where it belongs is taken to be in the Machine's cluster. */
function findNode(index: Index, machine: KubeMachine): KubeNode | undefined {
  const [cluster, name] = [clusterNameOf(machine), machine.status?.nodeRef?.name];
  const item =
    index.get(keyOf('Node', machine.metadata.namespace, cluster, name)) ??
    index.get(keyOf('Node', undefined, cluster, name)) ??
    index.get(keyOf('Node', undefined, undefined, name));
  return item?.kind === 'Node' ? item.node : undefined;
}

function listMachines(items: readonly Item[], index: Index, warnings: Problem[]): Listed[] {
  const claims = new Map<KubeNode, string>();
  const bereft = new Map<string, Item>();
  const listed = items
    .filter((item) => item.kind === 'Machine')
    .map((item) => {
      const { machine } = item;
      const { namespace, name } = machine.metadata;
      const home = `${namespace}/${clusterNameOf(machine)}`;
      const node = findNode(index, machine);
      if (node && (claims.get(node) ?? home) !== home) {
        const cure = `give the Nodes of both clusters, each with its annotation ${CLUSTER_NAME}`;
        warnings.push(problemOf(item, 'status.nodeRef', `names a Node that another cluster has too; ${cure}`));
      }
      if (node) claims.set(node, home);
      const workload = machineToWorkload(machine, findCluster(index, namespace, clusterNameOf(machine)), node);
      if (workload.spec.observed?.attachment === 'missing' && !bereft.has(home)) bereft.set(home, item);
      return { name, workload, health: {} };
    });

  const seen = new Set(claims.values());
  for (const [home, item] of bereft) {
    if (seen.has(home)) continue;
    const cure = 'add the output of "kubectl get nodes -o yaml" in that cluster';
    warnings.push(
      problemOf(item, 'status.nodeRef', `no Node of the Cluster ${home} is given, so all count as gone; ${cure}`),
    );
  }
  return listed;
}

/** OpenShift's Machines are in the same cluster as their Nodes, whether or not Cluster API has annotated those too. */
function listOpenShiftMachines(items: readonly Item[], index: Index, warnings: Problem[]): Listed[] {
  const nodes = items.filter((item) => item.kind === 'Node');
  const byName = new Map(nodes.map((item) => [item.node.metadata.name, item]));
  const machines = items.filter((item) => item.kind === 'OpenShiftMachine');
  const joined = machines.map(({ machine }) => {
    const name = machine.status?.nodeRef?.name ?? '';
    const found = index.get(keyOf('Node', undefined, undefined, name)) ?? byName.get(name);
    return { machine, node: found?.kind === 'Node' ? found.node : undefined };
  });
  const bereft = joined.some(({ node }) => node) ? undefined : machines.find(({ machine }) => machine.status?.nodeRef);
  if (bereft) {
    const message =
      'no Node of these Machines is given, so all count as gone; add the output of "oc get nodes -o yaml"';
    warnings.push(problemOf(bereft, 'status.nodeRef', message));
  }
  return joined.map(({ machine, node }) => ({
    name: machine.metadata.name,
    workload: openShiftMachineToWorkload(machine, node),
    health: {},
  }));
}

/** Joins each Machine to its Cluster and Node, and each check to its Cluster. Nodes go into `namespace`. */
export function assemble(items: readonly Item[], namespace: string): Assembly {
  const { index, errors } = indexOf(items);
  const warnings: Problem[] = [];
  const nodes = items.flatMap((item) => (item.kind === 'Node' ? item.node : []));
  const homes = new Set(nodes.map(homeOf).flatMap((home) => (home[1] === undefined ? [] : home.join('/'))));

  const policies = items
    .filter((item) => 'policy' in item)
    .map((item) => {
      const { kind, policy } = item;
      if (kind === 'NodeHealthCheck' && homes.size > 1) {
        warnings.push(
          problemOf(item, '', `is planned for the Nodes of ${homes.size} clusters; give only those of its own`),
        );
      }
      if (kind !== 'MachineHealthCheck' || policy.status.source?.apiVersion.startsWith(MACHINE_API)) return item;
      const name = policy.spec.selector.matchLabels[CLUSTER_NAME] ?? '';
      const cluster = findCluster(index, policy.metadata.namespace, name);
      if (!cluster) {
        const cause = `the Cluster ${policy.metadata.namespace}/${name} is not given, so nothing is judged or repaired`;
        warnings.push(
          problemOf(item, 'spec.clusterName', `${cause}; add the output of "kubectl get clusters -o yaml"`),
        );
      }
      return { ...item, policy: pauseWithCluster(policy, cluster) };
    });

  const workloads = [
    ...items.flatMap((item) => (item.kind === 'Workload' ? { ...item, name: item.workload.metadata.name } : [])),
    ...listMachines(items, index, warnings),
    ...listOpenShiftMachines(items, index, warnings),
    ...nodes.map((node) => ({ name: node.metadata.name, workload: nodeToWorkload(node, namespace), health: {} })),
  ];
  return { policies, workloads, warnings, errors };
}
