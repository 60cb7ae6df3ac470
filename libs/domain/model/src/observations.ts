import type { Observation, RemediationPolicy } from '@muster/contracts';
import { findCondition } from './conditions.ts';
import type { State } from './workloads.ts';

/** The state that a bridge's observation gives a machine or Node, unless all is well. */
export function evaluateObservation(observed: Observation): { state: State; reason: string } | undefined {
  const { staleSince, failure, failureMessage, attachment, deleting, conditions } = observed;
  if (staleSince !== '') return { state: 'unknown', reason: 'its cluster cannot be reached' };
  if (failure !== '') return { state: 'dead', reason: failureMessage || failure };
  if (attachment === 'missing') return { state: 'dead', reason: 'its Node is gone' };
  if (attachment === 'awaited') return { state: 'starting', reason: 'it has no Node yet' };
  if (deleting) return { state: 'unready', reason: 'it is being deleted' };
  const ready = findCondition(conditions, 'node/Ready');
  if (!ready || ready.status === 'True') return undefined;
  return {
    state: 'unready',
    reason: `node/Ready is ${ready.status}${ready.message === '' ? '' : `: ${ready.message}`}`,
  };
}

/** Whether a bridge made the policy from another tool's health check. */
export const isImportedCheck = ({ status: { source } }: RemediationPolicy): boolean =>
  Boolean(source?.cluster) && ['MachineHealthCheck', 'NodeHealthCheck'].includes(source?.kind ?? '');

/** The annotation in which a bridge notes what the controller that it runs beside makes of a workload. */
export const INCUMBENT_VERDICT = 'muster.dev/incumbent-verdict';
export type IncumbentVerdict = 'healthy' | 'unhealthy';

/** `standings` are those that the imported checks give the workload. On one that is pending, neither side has spoken. */
export function differsFromIncumbent(
  standings: readonly string[],
  annotations: Readonly<Record<string, string>>,
): boolean {
  const theirs = annotations[INCUMBENT_VERDICT];
  if (standings.includes('unhealthy')) return theirs === 'healthy';
  return theirs === 'unhealthy' && standings.length > 0 && standings.every((standing) => standing === 'healthy');
}
