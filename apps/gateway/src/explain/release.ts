import type { HealthEvent, Remediation, RemediationPolicy, Workload } from '@muster/contracts';
import { agentManager, compareText } from '@muster/contracts/core';
import { MASS_SILENCE } from '@muster/domain/model';
import {
  describeStep,
  evaluateTarget,
  planTargets,
  targetOf,
  termsOf,
  type Snapshot,
  type TargetPlan,
} from '@muster/domain/remediation';
import type { ReleaseEffect } from '@muster/sdk/client/types';

interface ReleaseFacts extends Pick<Snapshot, 'brake' | 'now'> {
  /** The workloads that a mass silence holds. */
  readonly held: readonly HealthEvent[];
  readonly workloadOf: (event: HealthEvent) => Workload | undefined;
  readonly policiesOf: (event: HealthEvent) => readonly RemediationPolicy[];
  readonly repairsOf: (event: HealthEvent) => readonly Remediation[];
}

type Effect = Pick<ReleaseEffect, 'action' | 'message'>;

const ACTIONS: readonly Effect['action'][] = ['repair', 'delete', 'none'];
/** Obstacles that go away with nobody's help. */
const DELAYS = ['InFlightLimit', 'Cooldown', 'StormCooldown', 'OneAtATime', 'BackingOff', 'UnderRepair'];

const asReleased = (event: HealthEvent): HealthEvent => ({
  ...event,
  conditions: event.conditions.map((each) =>
    each.reason === MASS_SILENCE ? { ...each, reason: 'LeaseExpired' } : each,
  ),
});

/** Timeouts stand still while agents are held, so the policy counts as pending some that a release finds overdue. */
function recounted(policy: RemediationPolicy, held: readonly HealthEvent[], now: number): RemediationPolicy {
  const terms = termsOf(policy.spec);
  const standingOf = (event: HealthEvent): string => evaluateTarget(targetOf(event), terms, now).standing;
  const { pending, unhealthy } = policy.status;
  const overdue = held.filter(
    (event) => standingOf(event) === 'pending' && standingOf(asReleased(event)) === 'unhealthy',
  );
  const moved = Math.min(pending, overdue.length);
  return { ...policy, status: { ...policy.status, pending: pending - moved, unhealthy: unhealthy + moved } };
}

/** What would happen to the held workloads if their agents were taken for lost. Those that fare alike come together. */
export function explainRelease(facts: ReleaseFacts): ReleaseEffect[] {
  const effects = new Map<string, ReleaseEffect & { readonly workloads: string[] }>();
  const note = ({ namespace, workload }: HealthEvent, effect: Effect): void => {
    const key = `${namespace} ${effect.message}`;
    const known = effects.get(key) ?? { namespace, workloads: [], ...effect };
    effects.set(key, known);
    known.workloads.push(workload);
  };

  const targetsByPolicy = new Map<RemediationPolicy, HealthEvent[]>();
  for (const event of facts.held) {
    const policies = facts.policiesOf(event);
    if (policies.length === 0) note(event, cleanupOf(facts.workloadOf(event)));
    for (const policy of policies) {
      const targets = targetsByPolicy.get(policy) ?? [];
      targetsByPolicy.set(policy, targets);
      targets.push(event);
    }
  }
  for (const [policy, events] of targetsByPolicy) {
    const snapshot = { ...facts, repairs: events.flatMap(facts.repairsOf) };
    const { targets } = planTargets(recounted(policy, events, facts.now), events.map(asReleased), snapshot);
    for (const target of targets) note(target.event, repairOf(policy, target));
  }
  return [...effects.values()]
    .map((effect) => ({ ...effect, workloads: effect.workloads.toSorted(compareText) }))
    .sort((a, b) => ACTIONS.indexOf(a.action) - ACTIONS.indexOf(b.action) || compareText(a.namespace, b.namespace));
}

function cleanupOf(workload: Workload | undefined): Effect {
  if (workload?.status.managedBy.startsWith(agentManager('')) !== true)
    return { action: 'none', message: 'left unknown, as it is declared' };
  const { cleanupAfter } = workload.spec;
  return {
    action: 'delete',
    message: `deleted after ${cleanupAfter === '' ? 'the default cleanupAfter' : cleanupAfter}`,
  };
}

function repairOf({ metadata, spec }: RemediationPolicy, { standing, causes, remediate }: TargetPlan): Effect {
  const policy = `the policy ${metadata.name}`;
  const left = (why: string): Effect => ({ action: 'none', message: `not repaired by ${policy}: ${why}` });
  if (standing === 'excluded') return left('it is in maintenance');
  if (standing !== 'unhealthy' && standing !== 'pending') return left('no rule matches a lost workload');
  if (spec.dryRun) return left('it is a dry run');
  const steps = `by ${policy} (${spec.steps.map(describeStep).join(', then ')})`;
  const [block] = causes.filter(({ reason }) => !DELAYS.includes(reason) && reason !== 'RepairsPaused');
  if (block) return left(block.message);
  if (causes.some(({ reason }) => reason === 'RepairsPaused'))
    return { action: 'repair', message: `repaired ${steps} once repairs are resumed` };
  const when = standing === 'pending' ? 'once its timeout has passed' : remediate ? 'at once' : 'in turn';
  return { action: 'repair', message: `repaired ${steps} ${when}` };
}
