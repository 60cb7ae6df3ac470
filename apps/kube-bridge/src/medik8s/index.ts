import { nodeHealthCheckToPolicy, type TranslatedCheck } from '@muster/domain/manifests';
import { selects } from '@muster/domain/remediation';
import { holds } from '@muster/platform/kube';
import type { Adapter, Bridge } from '../adapter.ts';
import { NAMESPACES } from '../core-types.ts';
import { nodes, nodeScopedName, nodeTargetsOf, type NodeSettings } from '../nodes/index.ts';
import { NODES } from '../nodes/types.ts';
import { Checks } from '../repairs/checks.ts';
import { Repairer } from '../repairs/repairer.ts';
import { toUse, toWatch } from '../rights.ts';
import { budgetBlockingReason } from './budget.ts';
import { CheckDialect } from './check-dialect.ts';
import { reportOnChecks } from './check-status.ts';
import { LEASES } from './leases.ts';
import { CHECKS, type NodeHealthCheck } from './types.ts';

/** While a template is missing the policy is paused, so that no step's time runs out unused. */
function translate(bridge: Bridge, check: NodeHealthCheck, namespace: string): TranslatedCheck {
  const { policy, ...problems } = nodeHealthCheckToPolicy(check, namespace);
  const isDisabled = bridge.manages(check) && holds(check.status?.conditions, 'Disabled');
  return { policy: policy && isDisabled ? { ...policy, spec: { ...policy.spec, paused: true } } : policy, ...problems };
}

const failingNodesOf = (check: NodeHealthCheck | undefined): string[] =>
  (check?.status?.unhealthyNodes ?? []).filter((node) => !node.conditionsHealthyTimestamp).map(({ name }) => name);

/** NodeHealthChecks become policies for the Nodes that the adapter `nodes` imports. */
export const medik8s: Adapter<NodeSettings> = {
  name: 'medik8s',
  requires: nodes,
  rights: {
    observe: toWatch(CHECKS, NODES),
    manage: [
      toUse(CHECKS, ['patch'], 'status'),
      toUse(NODES, ['patch']),
      toUse(LEASES, ['get', 'create', 'patch', 'delete']),
      toUse(NAMESPACES, ['create']),
    ],
  },
  open(bridge, { nodeNamespace }) {
    const source = bridge.informers.of(CHECKS);
    const targets = nodeTargetsOf(bridge, nodeNamespace);
    const checks = new Checks(bridge, source, {
      needs: [],
      nameOf: ({ metadata }) => nodeScopedName(bridge, metadata.name),
      translate: (check) => translate(bridge, check, nodeNamespace),
    });
    const hasIncumbent = (check: NodeHealthCheck | undefined): boolean =>
      check?.status?.observedNodes !== undefined && !bridge.manages(check);
    targets.incumbentOf = ({ metadata: { name } }, workload) => {
      const selecting = [...source.values()].filter((check) => {
        const policy = hasIncumbent(check) && checks.policyOf(check);
        return policy && selects(policy, workload.metadata);
      });
      if (selecting.length === 0) return undefined;
      return selecting.some((check) => failingNodesOf(check).includes(name)) ? 'unhealthy' : 'healthy';
    };

    return (term) => {
      checks.run(term);
      const repairer = new Repairer(term, bridge, targets, new CheckDialect(bridge, checks), 'medik8s');
      repairer.follow(checks);
      const parts = { checks, targets, repairer };
      targets.blockingReasonOfPolicy = (policy) => budgetBlockingReason(parts, policy, term.clock);
      reportOnChecks(term, bridge, parts);

      source.changes.on(term.scope, ({ previous, current }) => {
        if (hasIncumbent(previous) !== hasIncumbent(current)) targets.touch(targets.source.keys());
        else if (hasIncumbent(current)) targets.touch([previous, current].flatMap(failingNodesOf));
      });
      targets.policies.changes.on(term.scope, ({ previous, current }) => {
        const isRedefined = previous?.metadata.generation !== current?.metadata.generation;
        if (current && isRedefined && hasIncumbent(checks.of(current))) targets.touch(targets.source.keys());
      });
    };
  },
};
