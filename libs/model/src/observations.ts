import type { Observation } from '@muster/contracts';
import { findCondition } from './conditions.ts';
import type { State } from './workloads.ts';

/** The state that a bridge's observation gives a machine or Node, unless all is well. */
export function judgeObservation(observed: Observation): { state: State; reason: string } | undefined {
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
