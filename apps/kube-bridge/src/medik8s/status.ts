import type { Remediation, RemediationPolicy } from '@muster/contracts';
import { findCondition } from '@muster/domain/model';
import { termsOf, type Verdict } from '@muster/domain/remediation';
import { kubeTime, withConditions, type Condition } from '@muster/platform/kube';
import { TEMPLATE_NAME, TIMED_OUT } from '../repairs/request-rules.ts';
import type { RepairRequest } from '../repairs/requests.ts';
import type { CheckStatus, Disablement, NodeHealthCheck, UnhealthyNode } from './types.ts';

export interface NodeFacts {
  readonly name: string;
  /** Undefined if the Node is gone, or no longer selected. */
  readonly standing: Verdict['standing'] | undefined;
  readonly repair: Remediation | undefined;
  readonly requests: readonly RepairRequest[];
}

export interface StatusFacts {
  readonly check: NodeHealthCheck;
  readonly policy: RemediationPolicy;
  readonly nodes: readonly NodeFacts[];
  readonly problem: Disablement | undefined;
  readonly now: number;
}

/** When the wait after a storm ends. */
export const calmAt = ({ spec, status }: RemediationPolicy): number =>
  (Date.parse(status.stormEnded) || 0) + termsOf(spec).stormCooldownMs;

export const countsOf = (nodes: readonly NodeFacts[]): { observedNodes: number; healthyNodes: number } => ({
  observedNodes: nodes.filter(({ standing }) => standing !== undefined && standing !== 'excluded').length,
  healthyNodes: nodes.filter(({ standing, requests }) => standing === 'healthy' && requests.length === 0).length,
});

/** It follows the requests that exist, not those that were made. */
export function statusOf(facts: StatusFacts): CheckStatus {
  const { check, nodes, now } = facts;
  const listed = nodes.filter(({ standing, requests }) => standing === 'unhealthy' || requests.length > 0);
  return {
    ...phaseOf(facts),
    ...countsOf(nodes),
    unhealthyNodes: listed.length > 0 ? listed.map((node) => entryOf(node, facts)) : undefined,
    conditions: withConditions(check.status?.conditions ?? [], conditionsOf(facts), now),
  };
}

function phaseOf({ check, policy, nodes, problem }: StatusFacts): Pick<CheckStatus, 'phase' | 'reason'> {
  const pauses = check.spec?.pauseRequests ?? [];
  const count = nodes.filter(({ requests }) => requests.length > 0).length;
  if (problem) return { phase: 'Disabled', reason: problem.message };
  if (pauses.length > 0) return { phase: 'Paused', reason: `it is paused: ${pauses.join(', ')}` };
  if (count > 0)
    return { phase: 'Remediating', reason: `${count} ${count === 1 ? 'Node is' : 'Nodes are'} under repair` };
  const inDoubt = findCondition(policy.status.conditions, 'InDoubt');
  return { phase: 'Enabled', reason: inDoubt?.status === 'True' ? inDoubt.message : 'no Node is under repair' };
}

function conditionsOf({ policy, problem, now }: StatusFacts): Condition[] {
  const disabled = problem
    ? { type: 'Disabled', status: 'True', ...problem }
    : { type: 'Disabled', status: 'False', reason: 'NodeHealthCheckEnabled', message: 'every template is there' };
  if (termsOf(policy.spec).stormCooldownMs === 0) return [disabled];
  const isCooling = !policy.status.storm && now < calmAt(policy);
  const storm = (type: string, holds: boolean): Condition => ({
    type,
    status: holds ? 'True' : 'False',
    reason: 'HealthyNodeThresholdChange',
    message: '',
  });
  return [disabled, storm('StormActive', policy.status.storm || isCooling), storm('StormCooldownActive', isCooling)];
}

function entryOf({ name, standing, repair, requests }: NodeFacts, { check, now }: StatusFacts): UnhealthyNode {
  const before = check.status?.unhealthyNodes?.find((each) => each.name === name);
  const remediations = requests
    .map(({ apiVersion, kind, metadata }) => ({
      resource: { apiVersion, kind, namespace: metadata.namespace, name: metadata.name, uid: metadata.uid },
      started: metadata.creationTimestamp,
      timedOut: timeIn(metadata.annotations?.[TIMED_OUT]),
      templateName: metadata.annotations?.[TEMPLATE_NAME],
    }))
    .sort((a, b) => a.started.localeCompare(b.started) || Number(!a.timedOut) - Number(!b.timedOut));
  return {
    name,
    conditionsHealthyTimestamp:
      standing === 'healthy' ? (before?.conditionsHealthyTimestamp ?? kubeTime(now)) : undefined,
    healthyDelayed: repair?.status.healthySince ? true : undefined,
    remediations: remediations.length > 0 ? remediations : undefined,
  };
}

const timeIn = (text = ''): string | undefined => (Number.isNaN(Date.parse(text)) ? undefined : kubeTime(text));
