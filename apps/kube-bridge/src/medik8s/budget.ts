import type { RemediationPolicy } from '@muster/contracts';
import { evaluateBudget } from '@muster/domain/remediation';
import type { Clock } from '@muster/platform/runtime';
import { nodeRequests } from '../nodes/node-dialect.ts';
import type { Node } from '../nodes/types.ts';
import type { Checks } from '../repairs/checks.ts';
import type { Repairer } from '../repairs/repairer.ts';
import type { Targets } from '../repairs/targets.ts';
import { countsOf, type NodeFacts } from './status.ts';
import type { NodeHealthCheck } from './types.ts';

export interface CheckParts {
  readonly checks: Checks<NodeHealthCheck>;
  readonly targets: Targets<Node>;
  readonly repairer: Repairer<Node>;
}

const requestedBy = (repairer: Repairer<Node>, policy: RemediationPolicy): string[] =>
  repairer.requests
    .all()
    .filter((request) => repairer.isOwn(request, policy))
    .map(nodeRequests.targetKeyOf);

/** The Nodes that a check selects or has a request for. */
export function nodesOf({ targets, repairer }: CheckParts, policy: RemediationPolicy, now: number): NodeFacts[] {
  const names = new Set([...targets.selectedBy(policy), ...requestedBy(repairer, policy)]);
  return [...names].sort().map((name) => ({
    name,
    standing: repairer.evaluate(name, policy, now)?.verdict.standing,
    repair: targets.activeRepairOf(name),
    requests: repairer.requests.of(name).filter((request) => repairer.isOwn(request, policy)),
  }));
}

/** A Node is not healthy while a request for it exists. The engine cannot see one that outlasts its repair. */
export async function budgetBlockingReason(
  parts: CheckParts,
  policy: RemediationPolicy,
  clock: Clock,
): Promise<string | undefined> {
  const { checks, repairer } = parts;
  if (checks.refusal(policy) !== undefined) return undefined;
  // Until its requests are listed, a check would seem to have none.
  await Promise.all(policy.spec.steps.flatMap(({ template }) => (template ? repairer.requests.watchOf(template) : [])));
  const now = clock.now();
  const held = requestedBy(repairer, policy).find(
    (name) => repairer.evaluate(name, policy, now)?.verdict.standing === 'healthy',
  );
  if (held === undefined) return undefined;
  const { observedNodes: expected, healthyNodes: healthy } = countsOf(nodesOf(parts, policy, now));
  if (evaluateBudget(policy.spec, { expected, healthy, pending: 0, unhealthy: 0 }).isOpen) return undefined;
  return `only ${healthy} of ${expected} Nodes are healthy until the request for ${held} is gone`;
}
