import type { RemediationPolicy } from '@muster/contracts';
import { nodeHealthCheckToPolicy, type TranslatedCheck } from '@muster/domain/manifests';
import { holds } from '@muster/platform/kube';
import type { Adapter, Bridge } from '../adapter.ts';
import { NAMESPACES } from '../core-types.ts';
import { nodes, nodeScopedName, nodeTargetsOf, type NodeSettings } from '../nodes/index.ts';
import { NODES, type Node } from '../nodes/types.ts';
import { Checks } from '../repairs/checks.ts';
import { Repairer } from '../repairs/repairer.ts';
import { toUse, toWatch } from '../rights.ts';
import { budgetBlockingReason } from './budget.ts';
import { CheckDialect } from './check-dialect.ts';
import { reportOnChecks } from './check-status.ts';
import { LEASES } from './leases.ts';
import { MACHINE_CHECKS, machineCheckBlockingReason, MACHINES } from './machine-api.ts';
import { Operator, TO_SEE_OPERATOR } from './operator.ts';
import { CHECKS, type NodeHealthCheck } from './types.ts';

/** While a check is disabled its policy is paused, so that no step's time runs out unused. */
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
    observe: [...nodes.rights.observe, ...toWatch(CHECKS, MACHINE_CHECKS), TO_SEE_OPERATOR],
    manage: [
      toUse(CHECKS, ['patch'], 'status'),
      toUse(NODES, ['patch']),
      toUse(MACHINES, ['get']),
      toUse(LEASES, ['get', 'create', 'patch', 'delete']),
      toUse(NAMESPACES, ['create']),
    ],
  },
  open(given, { nodeNamespace }) {
    const operator = new Operator(given);
    const bridge: Bridge = { ...given, manages: (object) => given.manages(object) && !operator.isRunning() };
    const source = bridge.informers.of(CHECKS);
    const machineChecks = bridge.informers.of(MACHINE_CHECKS);
    const targets = nodeTargetsOf(bridge, nodeNamespace);
    const checks = new Checks(bridge, source, {
      needs: [operator.elections],
      nameOf: ({ metadata }) => nodeScopedName(bridge, metadata.name),
      translate: (check) => translate(bridge, check, nodeNamespace),
    });
    const hasIncumbent = (check: NodeHealthCheck | undefined): boolean =>
      check?.status?.observedNodes !== undefined && !bridge.manages(check);
    targets.incumbentOf = ({ metadata: { name } }, workload) => {
      const selecting = targets
        .policiesSelecting(workload)
        .map((policy) => checks.of(policy))
        .filter(hasIncumbent);
      if (selecting.length === 0) return undefined;
      return selecting.some((check) => failingNodesOf(check).includes(name)) ? 'unhealthy' : 'healthy';
    };
    const touchNodesOf = (policy: RemediationPolicy | undefined): void =>
      policy && targets.touch(targets.selectedBy(policy));

    function rivalOf(node: Node): string | undefined {
      const policies = targets.policiesOf(node.metadata.name);
      if (policies.every((policy) => checks.imports.sourceKeyOf(policy) === undefined)) return undefined;
      if (operator.elections.problem !== undefined)
        return `its bridge cannot tell whether the Node Health Check operator runs (${operator.elections.problem})`;
      if (machineChecks.problem !== undefined)
        return `its bridge cannot tell whether a MachineHealthCheck repairs it (${machineChecks.problem})`;
      return machineCheckBlockingReason(node, [...machineChecks.values()]);
    }

    return (term) => {
      const imports = checks.run(term);
      const repairer = new Repairer(term, bridge, targets, new CheckDialect(bridge, checks), 'medik8s');
      repairer.follow(checks);
      const parts = { checks, targets, repairer };
      targets.guard(term.scope, rivalOf);
      targets.blockingReasonOfPolicy = (policy) => budgetBlockingReason(parts, policy, term.clock);
      reportOnChecks(term, bridge, parts, machineChecks);

      operator.run(term);
      operator.changes.on(term.scope, () => {
        imports.addAll(source.keys());
        targets.touch(targets.source.keys());
      });
      checks.imports.changes.on(term.scope, (key) => {
        const check = source.get(key);
        if (check) operator.warnOn(check);
      });
      source.changes.on(term.scope, ({ previous, current }) => {
        const check = current ?? previous;
        if (check && hasIncumbent(previous) !== hasIncumbent(current)) touchNodesOf(checks.policyOf(check));
        else if (hasIncumbent(current)) targets.touch([previous, current].flatMap(failingNodesOf));
      });
      targets.policies.changes.on(term.scope, ({ previous, current }) => {
        const isRedefined = previous?.metadata.generation !== current?.metadata.generation;
        if (current && isRedefined && hasIncumbent(checks.of(current))) [previous, current].forEach(touchNodesOf);
      });
    };
  },
};
