import type { Maintenance, Workload } from '@muster/contracts';
import { DAY } from '@muster/contracts/core';
import { matchesSelector, withObserved } from '@muster/domain/model';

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
  const ended = { status: 'False', reason: 'Ended', message: `it ended at ${maintenance.spec.until}` };
  const idle = { reason: 'NoWorkloads', message: 'it selects no workload at present' };
  const detail = now >= endOf(maintenance) ? ended : workloads === 0 ? idle : {};
  return withObserved(maintenance, [{ type: 'Active', status: 'True', ...detail }], now, { workloads });
}
