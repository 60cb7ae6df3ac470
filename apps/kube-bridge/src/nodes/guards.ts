import { messageOf } from '@muster/contracts/core';
import type { Term } from '@muster/platform/election';
import { builtInType, pathOf, type Endpoint, type Informer } from '@muster/platform/kube';
import type { SecondaryIndex } from '@muster/platform/runtime';
import type { Bridge, Right } from '../adapter.ts';
import type { Repairer } from '../repairs/repairer.ts';
import type { Targets } from '../repairs/targets.ts';
import { CLUSTER_VERSIONS, upgradeGuard } from '../repairs/upgrade-guard.ts';
import { toUse, toWatch } from '../rights.ts';
import {
  isUpdating,
  kubeadmQuorumBlockingReason,
  OPENSHIFT_ETCD,
  openShiftQuorumBlockingReason,
  type ClusterVersion,
  type DisruptionBudget,
  type EtcdPod,
} from './guard-rules.ts';
import { isControlPlane, type Node } from './types.ts';

const BUDGETS = { ...builtInType('PodDisruptionBudget', 'policy'), apiVersion: 'policy/v1' };
const PODS = { ...builtInType('Pod'), apiVersion: 'v1' };
const UPDATING = 'updating';

export const TO_GUARD: readonly Right[] = [
  ...toWatch(CLUSTER_VERSIONS),
  toUse(BUDGETS, ['list']),
  toUse(PODS, ['list']),
];

/** Keeps any policy from repairing a Node during an upgrade, or at the cost of etcd's quorum. */
export class NodeGuards {
  readonly #versions: Informer<ClusterVersion>;
  readonly #upgrade: () => string | undefined;
  readonly #updating: SecondaryIndex<Node>;

  constructor(
    private readonly bridge: Bridge,
    private readonly targets: Targets<Node>,
  ) {
    this.#versions = bridge.informers.of(CLUSTER_VERSIONS);
    this.#upgrade = upgradeGuard(bridge);
    this.#updating = targets.source.index((node) => (isUpdating(node) ? [UPDATING] : []));
  }

  run({ scope, clock }: Term, repairer: Repairer<Node>): void {
    this.targets.guard(
      scope,
      (node, signal) => this.#upgrade() ?? this.#update(node, repairer, clock.now()) ?? this.#quorum(node, signal),
    );
  }

  /** As in medik8s' operator, an unhealthy Node that is being updated holds up all of its policy's. */
  #update({ metadata }: Node, repairer: Repairer<Node>, now: number): string | undefined {
    const policies = this.targets.policiesOf(metadata.name);
    const isUnhealthy = (name: string): boolean =>
      policies.some((policy) => repairer.evaluate(name, policy, now)?.verdict.standing === 'unhealthy');
    const updating = this.#updating
      .values(UPDATING)
      .map((node) => node.metadata.name)
      .find(isUnhealthy);
    return updating && `the cluster is being upgraded (the Node ${updating} has yet to reach its desiredConfig)`;
  }

  /** Few repairs need these facts, and those need them fresh, so they are read and not watched. */
  async #quorum(node: Node, signal: AbortSignal): Promise<string | undefined> {
    if (!isControlPlane(node)) return undefined;
    const { name } = node.metadata;
    const list = async <T>(endpoint: Endpoint, namespace: string, query = {}): Promise<T[]> =>
      (await this.bridge.api.read<{ items: T[] }>(pathOf(endpoint, { namespace }), { query, signal })).items;
    try {
      const budgets = await list<DisruptionBudget>(BUDGETS, OPENSHIFT_ETCD);
      if (budgets.length > 0 || [...this.#versions.keys()].length > 0) {
        const pods = await list<EtcdPod>(PODS, OPENSHIFT_ETCD, { fieldSelector: `spec.nodeName=${name}` });
        return openShiftQuorumBlockingReason(name, budgets, pods);
      }
      const labelSelector = 'component=etcd,tier=control-plane';
      return kubeadmQuorumBlockingReason(name, await list<EtcdPod>(PODS, 'kube-system', { labelSelector }));
    } catch (error) {
      return `etcd's quorum cannot be checked (${messageOf(error)})`;
    }
  }
}
