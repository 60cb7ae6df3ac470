import type { Condition, HealthEvent } from '@muster/contracts';
import { kubeManager } from '@muster/contracts/core';
import { findCondition } from './conditions.ts';

const MANAGER_PREFIX = kubeManager('');

/** A workload has this condition, as false, only while the bridge that reports for it is gone. */
export const BRIDGED = 'Bridged';

export const bridgeLossIn = (conditions: readonly Condition[]): Condition | undefined =>
  findCondition(conditions, BRIDGED);

type Reported = Pick<HealthEvent, 'cluster' | 'observed'> & {
  readonly conditions: readonly Pick<Condition, 'added'>[];
};

/** The clusters whose bridges have a say in a workload's health: by observing it, or by a check that they added. */
export function reportingClusters({ cluster, observed, conditions }: Reported): string[] {
  const clusters = observed && cluster !== '' ? [cluster] : [];
  for (const { added } of conditions)
    if (added?.manager.startsWith(MANAGER_PREFIX)) clusters.push(added.manager.slice(MANAGER_PREFIX.length));
  return clusters;
}
