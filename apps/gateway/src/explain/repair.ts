import type { HealthEvent, Remediation, RemediationPolicy } from '@muster/contracts';
import { compareText } from '@muster/contracts/core';
import {
  differsFromIncumbent,
  findCondition,
  HAND_OVER_ANNOTATIONS,
  INCUMBENT_VERDICT,
  isImportedCheck,
  type Cause,
} from '@muster/domain/model';
import {
  describeStep,
  isActive,
  planTargets,
  selects,
  type Snapshot,
  type TargetPlan,
} from '@muster/domain/remediation';
import type { PolicyExplanation, RepairBrief, RepairExplanation } from '@muster/sdk/client/types';
import { maintenanceCause } from './traffic.ts';

export interface RepairFacts extends Omit<Snapshot, 'events'> {
  readonly event: HealthEvent;
  /** The workload's. */
  readonly annotations?: Readonly<Record<string, string>>;
  /** At least those that select it. `repairs` are those of any workload of its name. */
  readonly policies: readonly RemediationPolicy[];
}

/** A policy that a bridge has imported is changed through its check. */
const curesInKubernetes = ({ status }: RemediationPolicy): Readonly<Record<string, string>> => ({
  DryRun: `annotate its check ${status.source?.kind === 'MachineHealthCheck' ? HAND_OVER_ANNOTATIONS : 'muster.dev/manage=true'}`,
  Paused: "see its check's status and events in Kubernetes",
});

export function explainRepair(facts: RepairFacts): RepairExplanation {
  const { event, repairs } = facts;
  const active = repairs.find((repair) => isActive(repair) && repair.spec.workloadUid === event.uid);
  const latest = repairs
    .filter((repair) => !isActive(repair))
    .sort((a, b) => compareText(a.status.ended, b.status.ended))
    .at(-1);
  const policies = withDisagreement(
    facts.policies
      .filter((policy) => event.uid !== '' && selects(policy, event))
      .flatMap((each) => explainPolicy(each, facts)),
    facts,
  );
  const down = event.routable ? undefined : facts.dependenciesOf?.(event)?.down;
  const causes = [...generalCauses(event, policies), ...(down === undefined ? [] : [dependencyCause(down)])];
  return {
    summary: active ? 'is being repaired' : summarise(causes, policies),
    causes,
    policies,
    active: active && briefOf(active),
    latest: latest && briefOf(latest),
  };
}

/** Warns where the checks that a bridge observes come to another verdict than their own controller has. */
function withDisagreement(all: PolicyExplanation[], { policies, annotations = {} }: RepairFacts): PolicyExplanation[] {
  const names = new Set(policies.filter(isImportedCheck).map(({ metadata }) => metadata.name));
  const standings = all.flatMap(({ name, standing }) => (names.has(name) ? standing : []));
  if (!differsFromIncumbent(standings, annotations)) return all;
  const theirs = annotations[INCUMBENT_VERDICT] ?? '';
  const warning = `the verdicts differ: the check's own controller finds it ${theirs}`;
  return all.map((each) =>
    names.has(each.name) && each.standing !== theirs ? { ...each, warnings: [...each.warnings, warning] } : each,
  );
}

const dependencyCause = (down: string): Cause => ({
  reason: 'DependencyDown',
  message: `it depends on ${down}, which is down`,
  cure: `bring ${down} back; the policies' timeouts then start afresh`,
});

function generalCauses(event: HealthEvent, policies: readonly PolicyExplanation[]): Cause[] {
  if (event.uid === '') {
    return [{ reason: 'NotJudged', message: event.reason, cure: 'check that health-aggregation is running' }];
  }
  const causes = event.state === 'maintenance' ? [maintenanceCause(event)] : [];
  if (policies.length > 0) return causes;
  const cure = `apply a RemediationPolicy in the namespace ${event.namespace} whose selector matches its labels`;
  return [...causes, { reason: 'NoPolicy', message: 'no policy selects it', cure }];
}

function summarise(causes: readonly Cause[], policies: readonly PolicyExplanation[]): string {
  if (causes.length > 0) return 'gets no repair';
  if (policies.some(({ remediate }) => remediate)) return 'is about to be repaired';
  const standings = policies.map(({ standing }) => standing);
  if (standings.includes('unhealthy')) return 'is due for repair, but none can start';
  if (standings.includes('pending')) return 'is not due for repair yet';
  return standings.includes('healthy') ? 'needs no repair' : 'is not due for repair';
}

function explainPolicy(policy: RemediationPolicy, facts: RepairFacts): PolicyExplanation[] {
  const { targets, expected, currentHealthy, budget, warnings } = planTargets(policy, [facts.event], facts);
  const [target] = targets;
  if (!target) return [];
  const { standing, dueAt } = target;
  const cures = isImportedCheck(policy) ? curesInKubernetes(policy) : {};
  const causes = [...target.causes, ...causesInRecord(policy, target)].map((cause) => ({
    ...cause,
    cure: cures[cause.reason] ?? cause.cure,
  }));
  const remediate = target.remediate && causes.length === 0;
  const { name } = policy.metadata;
  const summary = describeStanding(target);
  return [
    {
      name,
      dryRun: policy.spec.dryRun,
      standing,
      summary,
      dueAt,
      remediate,
      expected,
      currentHealthy,
      budget,
      causes,
      warnings,
    },
  ];
}

function describeStanding({ standing, message, dueAt, event, causes }: TargetPlan): string {
  switch (standing) {
    case 'unhealthy':
      return `finds it unhealthy: ${message}`;
    case 'pending':
      // The clock stands still for a stale target, so the time at which it was due may be long past.
      return causes.some(({ reason }) => reason === 'Stale')
        ? 'waits until its failure can be confirmed'
        : `waits until ${dueAt}: ${message}`;
    case 'excluded':
      return message === '' ? 'leaves it out' : `leaves it alone and counts no attempt: ${message}`;
    case 'unsettled':
      return `does not count it as healthy, but has no rule that matches it while it is ${event.state}`;
    case 'healthy':
      return `has no rule that matches it${event.state === 'healthy' ? '' : `, though it is ${event.state}`}`;
  }
}

/** What a plan leaves out: that the policy is a dry run, and what only its service knows. */
function causesInRecord({ metadata, spec, status }: RemediationPolicy, target: TargetPlan): Cause[] {
  const { standing, repair } = target;
  const causes: Cause[] = [];
  const hasRecord = target.causes.some(({ reason }) => reason === 'DryRun');
  if (spec.dryRun && !repair && !hasRecord && (standing === 'pending' || standing === 'unhealthy')) {
    const message = 'the policy is a dry run, so it records a repair and sends nothing';
    causes.push({ reason: 'DryRun', message, cure: 'set its dryRun to false' });
  }
  const inDoubt = findCondition(status.conditions, 'InDoubt');
  if (inDoubt?.status === 'True' && standing === 'unhealthy') {
    const cure = 'wait for that to pass, or check on what it names';
    causes.push({ reason: 'InDoubt', message: `the policy is in doubt: ${inDoubt.message}`, cure });
  }
  if (status.observedGeneration !== metadata.generation) {
    const message = `the remediation service has not yet taken in generation ${metadata.generation} of the policy`;
    causes.push({ reason: 'NotObserved', message, cure: 'check that the remediation service is running' });
  }
  return causes;
}

function briefOf({ metadata, spec, status }: Remediation): RepairBrief {
  const number = status.steps.length;
  const step = spec.steps[number - 1];
  return {
    name: metadata.name,
    policy: spec.policy,
    dryRun: spec.dryRun,
    attempt: spec.attempt,
    step: step ? `${number} of ${spec.steps.length}, ${describeStep(step)}` : '',
    outcome: status.outcome,
    message: status.message,
    started: metadata.creationTimestamp,
    ended: status.ended,
  };
}
