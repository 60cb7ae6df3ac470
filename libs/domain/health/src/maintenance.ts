import type { Maintenance, Workload } from '@muster/contracts';
import { DAY, formatTime } from '@muster/contracts/core';
import { dateConditions, matchesSelector } from '@muster/domain/model';

/** An ended maintenance can be looked up for this long, and is then deleted. */
const KEEP_MS = DAY;

export const endOf = ({ spec }: Maintenance): number => (spec.until === '' ? Infinity : Date.parse(spec.until));

/** One that a bridge imported goes with its object, since the bridge would put it back at once. */
export const expiryOf = (maintenance: Maintenance): number =>
  maintenance.status.source ? Infinity : endOf(maintenance) + KEEP_MS;

export function selects({ spec }: Maintenance, { metadata, spec: { service }, status }: Workload): boolean {
  return (
    (!spec.selector || matchesSelector(spec.selector, metadata.labels)) &&
    (spec.workloads.length === 0 || spec.workloads.includes(metadata.name)) &&
    (spec.service === '' || spec.service === service) &&
    (spec.agent === '' || spec.agent === status.agent)
  );
}

export function withMaintenanceStatus(maintenance: Maintenance, workloads: number, now: number): Maintenance {
  const { metadata, spec, status } = maintenance;
  let finding = { type: 'Active', status: 'True', reason: '', message: '' };
  if (now >= endOf(maintenance))
    finding = { ...finding, status: 'False', reason: 'Ended', message: `it ended at ${spec.until}` };
  else if (workloads === 0)
    finding = { ...finding, reason: 'NoWorkloads', message: 'it selects no workload at present' };
  const conditions = dateConditions([finding], status.conditions, formatTime(now));
  return { ...maintenance, status: { ...status, conditions, workloads, observedGeneration: metadata.generation } };
}
