import type { Maintenance, Workload } from '@muster/contracts';
import { DAY, foldService } from '@muster/contracts/core';
import { withObserved, type Selection, type Traits } from '@muster/domain/model';

/** An ended maintenance can be looked up for this long, and is then deleted. */
const KEEP_MS = DAY;

/** A Maintenance or a Silence. */
type Timed = Pick<Maintenance, 'metadata' | 'spec'> & { readonly status: Pick<Maintenance['status'], 'source'> };

export const endOf = ({ spec }: Timed): number => (spec.until === '' ? Infinity : Date.parse(spec.until));

/** One that a bridge imported goes with its object, since the bridge would put it back at once. */
export const expiryOf = (maintenance: Timed): number =>
  maintenance.status.source ? Infinity : endOf(maintenance) + KEEP_MS;

/** What a workload is selected by, besides its name. */
export const traitsOf = ({
  metadata: { namespace, labels },
  spec: { service },
  status: { agent },
}: Workload): Traits => ({
  labels,
  fields: { namespace, service: foldService(service), agent },
});

type Fields = Readonly<{ name: readonly string[]; agent: string; service: string; namespace: string }>;

export const selectionOf = ({ metadata: { namespace }, spec }: Timed): Selection & { fields: Fields } => ({
  selector: spec.selector,
  fields: { name: spec.workloads, agent: spec.agent, service: foldService(spec.service), namespace },
});

export function withMaintenanceStatus(maintenance: Maintenance, workloads: number, now: number): Maintenance {
  const ended = { status: 'False', reason: 'Ended', message: `it ended at ${maintenance.spec.until}` };
  const idle = { reason: 'NoWorkloads', message: 'it selects no workload at present' };
  const detail = now >= endOf(maintenance) ? ended : workloads === 0 ? idle : {};
  return withObserved(maintenance, [{ type: 'Active', status: 'True', ...detail }], now, { workloads });
}
