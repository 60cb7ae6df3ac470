import type { Workload } from '@muster/contracts';
import { isInitialized, machineToWorkload } from '@muster/domain/manifests';
import type { Term } from '@muster/platform/election';
import { pathOf, type Informer } from '@muster/platform/kube';
import { Emitter, type Scope, type SecondaryIndex } from '@muster/platform/runtime';
import type { Bridge } from '../adapter.ts';
import type { Synced } from '../reconciler.ts';
import type { Observation, Targets, TargetSource } from '../repairs/targets.ts';
import {
  CHECKS,
  clusterKeyOfCheck,
  clusterKeyOfMachine,
  CLUSTERS,
  MACHINES,
  type Cluster,
  type Machine,
  type MachineHealthCheck,
} from './types.ts';
import { WorkloadCluster } from './workload-cluster.ts';

/** What is watched in the management cluster. */
export interface Management {
  readonly clusters: Informer<Cluster>;
  readonly machines: Informer<Machine>;
  readonly checks: Informer<MachineHealthCheck>;
  readonly checksByCluster: SecondaryIndex<MachineHealthCheck>;
  readonly machinesByCluster: SecondaryIndex<Machine>;
  /** By CLUSTER/NODE, since clusters may have Nodes of the same name. */
  readonly machinesByNode: SecondaryIndex<Machine>;
}

export function openManagement({ informers }: Bridge): Management {
  const [machines, checks] = [informers.of(MACHINES), informers.of(CHECKS)];
  return {
    clusters: informers.of(CLUSTERS),
    machines,
    checks,
    checksByCluster: checks.index((check) => [clusterKeyOfCheck(check)]),
    machinesByCluster: machines.index((machine) => [clusterKeyOfMachine(machine)]),
    machinesByNode: machines.index((machine) => [`${clusterKeyOfMachine(machine)}/${nodeNameOf(machine)}`]),
  };
}

const nodeNameOf = ({ status }: Machine): string => status?.nodeRef?.name ?? '';

/** The Machines of each Cluster that has a check, with their Nodes. It lasts for a term. */
export class MachineSource implements TargetSource<Machine> {
  readonly needs: readonly Synced[];
  /** Fires with a Cluster's key when it comes into reach, or has been out of it for a while. */
  readonly reachChanges = new Emitter<string>();
  readonly #watches = new Map<string, { readonly scope: Scope; readonly cluster: WorkloadCluster }>();

  constructor(
    private readonly term: Term,
    private readonly management: Management,
    private readonly targets: Targets<Machine>,
  ) {
    const { clusters, checks, checksByCluster, machinesByCluster } = management;
    const { scope, metrics } = term;
    this.needs = [clusters, checks];
    const review = (key: string): void => {
      this.#keepWatch(key);
      targets.touch(machinesByCluster.keys(key));
    };
    clusters.changes.on(scope, ({ key }) => review(key));
    checks.changes.on(scope, ({ previous, current }) => {
      const [before, after] = [previous, current].map(
        (check) => check && JSON.stringify([clusterKeyOfCheck(check), check.metadata.annotations]),
      );
      if (before !== after) for (const check of [previous, current]) if (check) review(clusterKeyOfCheck(check));
    });
    for (const key of checksByCluster.terms()) this.#keepWatch(key);

    const help = 'Workload clusters whose Nodes are watched';
    const count = (isInReach: boolean) => (): number =>
      [...this.#watches.keys()].filter((key) => (this.problemOf(key) === undefined) === isInReach).length;
    metrics.gauge(scope, 'kube_workload_clusters', help, count(true), { state: 'reachable' });
    metrics.gauge(scope, 'kube_workload_clusters', help, count(false), { state: 'unreachable' });
  }

  /** Why a Cluster's Nodes are not known, though they should be. */
  problemOf(key: string): string | undefined {
    return this.#watches.get(key)?.cluster.problem;
  }

  isStale(key: string): boolean {
    return this.#watches.get(key)?.cluster.reachability.staleSince !== undefined;
  }

  observe(machine: Machine): Observation | undefined {
    const key = clusterKeyOfMachine(machine);
    if (this.management.checksByCluster.keys(key).size === 0) return undefined;
    const cluster = this.management.clusters.get(key);
    const watch = this.#watches.get(key)?.cluster;
    const name = nodeNameOf(machine);
    // As if its Cluster were not up, so that nothing counts against a Machine that is first seen now.
    const unconfirmed = (blockingReason: string, staleSince?: number): Observation => ({
      workload: machineToWorkload(machine, undefined, undefined),
      blockingReason,
      staleSince,
    });
    if (watch?.problem !== undefined)
      return unconfirmed(`its cluster cannot be reached: ${watch.problem}`, watch.reachability.staleSince);
    const node = name === '' ? 'missing' : watch?.find(name);
    if (node === 'unsure') return unconfirmed(`its Node ${name} is being looked for`);
    return { workload: machineToWorkload(machine, cluster, node === 'missing' ? undefined : node) };
  }

  async observeAfresh(machine: Machine, signal: AbortSignal): Promise<Workload> {
    const { machines, clusters } = this.management;
    const key = clusterKeyOfMachine(machine);
    const name = nodeNameOf(machine);
    const [fresh, node] = await Promise.all([
      machines.api.read<Machine>(pathOf(machines, machine.metadata), { signal }),
      // For a Machine without a Node it only shows that the cluster answers, which is no less needed.
      this.#watches.get(key)?.cluster.read(name || machine.metadata.name, signal),
    ]);
    return machineToWorkload(fresh, clusters.get(key), node);
  }

  #keepWatch(key: string): void {
    const { clusters, checksByCluster, machinesByCluster, machinesByNode } = this.management;
    const isNeeded = checksByCluster.keys(key).size > 0 && isInitialized(clusters.get(key));
    if (isNeeded === this.#watches.has(key)) return;
    void this.#watches.get(key)?.scope.end();
    if (this.#watches.delete(key)) return;

    const scope = this.term.scope.child();
    const log = this.term.log.child({ workloadCluster: key });
    const cluster = new WorkloadCluster({ ...this.term, scope, log }, clusters.api, key);
    this.#watches.set(key, { scope, cluster });
    cluster.nodeChanges.on(scope, (name) => this.targets.touch(machinesByNode.keys(`${key}/${name}`)));
    cluster.reachability.changes.on(scope, () => {
      this.targets.touch(machinesByCluster.keys(key));
      this.reachChanges.emit(key);
    });
  }
}
