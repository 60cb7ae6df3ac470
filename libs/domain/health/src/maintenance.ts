import type { HealthEvent, Maintenance, Silence, Workload } from '@muster/contracts';
import { DAY, foldService, formatTime, tryParseDuration } from '@muster/contracts/core';
import { SelectorIndex, withObserved, type Selection, type Traits } from '@muster/domain/model';

/** An ended maintenance can be looked up for this long, and is then deleted. */
const KEEP_MS = DAY;

/** A Maintenance or a Silence. */
interface Selecting {
  readonly metadata: Pick<Maintenance['metadata'], 'namespace'>;
  readonly spec: Omit<Silence['spec'], 'reason' | 'until'> & Readonly<{ locality?: string }>;
}

export const endOf = ({ spec }: Readonly<{ spec: Readonly<{ until: string }> }>): number =>
  spec.until === '' ? Infinity : Date.parse(spec.until);

/** One that a bridge imported goes with its object, since the bridge would put it back at once. */
export const expiryOf = (maintenance: Maintenance | Silence): number =>
  maintenance.status.source ? Infinity : endOf(maintenance) + KEEP_MS;

/** Of eu/west/1: eu, eu/west and itself. */
const placesOf = (locality: string): string[] =>
  locality === '' ? [] : locality.split('/').map((_, at, parts) => parts.slice(0, at + 1).join('/'));

/** What a workload is selected by, besides its name. */
export const traitsOf = ({
  metadata: { namespace, labels },
  spec: { service, locality },
  status: { agent },
}: Workload): Traits => ({
  labels,
  fields: { namespace, service: foldService(service), agent, locality: placesOf(locality) },
});

type Fields = Readonly<{
  name: readonly string[];
  agent: string;
  service: string;
  locality: string;
  namespace: string;
}>;

export const selectionOf = ({ metadata: { namespace }, spec }: Selecting): Selection & { fields: Fields } => ({
  selector: spec.selector,
  fields: {
    name: spec.workloads,
    agent: spec.agent,
    service: foldService(spec.service),
    locality: spec.locality ?? '',
    namespace,
  },
});

/** The same choice, among events. */
export function selectedAmong<
  Event extends Pick<HealthEvent, 'namespace' | 'workload' | 'service' | 'agent' | 'locality' | 'labels'>,
>(events: readonly Event[], selecting: Selecting): Event[] {
  const index = new SelectorIndex();
  index.set('', selectionOf(selecting));
  return events.filter(({ namespace, workload: name, service, agent, locality, labels }) => {
    const fields = { namespace, name, service: foldService(service), agent, locality: placesOf(locality) };
    return index.matching({ labels, fields }).size > 0;
  });
}

export const startOf = ({ spec }: Maintenance): number => (spec.from === '' ? -Infinity : Date.parse(spec.from));

/** One with a start or a condition takes effect only once it is stored as started. */
export const isInForce = (maintenance: Maintenance, now: number): boolean => {
  const { spec, status } = maintenance;
  return now < endOf(maintenance) && (status.started !== '' || spec.from + spec.minAvailable === '');
};

export const withStart = (maintenance: Maintenance, time: number | undefined): Maintenance => ({
  ...maintenance,
  status: { ...maintenance.status, started: time === undefined ? '' : formatTime(time) },
});

/** When the routers close the connections that remain. */
export function closeAtOf({ spec, status }: Maintenance): number | undefined {
  const at = Date.parse(status.started) + (tryParseDuration(spec.deadline) ?? NaN);
  return Number.isNaN(at) ? undefined : at;
}

/** `obstacle` is why one that is due has not started. */
export function withMaintenanceStatus(
  maintenance: Maintenance,
  workloads: number,
  now: number,
  obstacle?: string,
): Maintenance {
  const { from, until } = maintenance.spec;
  const off = (reason: string, message: string): object => ({ status: 'False', reason, message });
  let detail = workloads === 0 ? { reason: 'NoWorkloads', message: 'it selects no workload at present' } : {};
  if (now >= endOf(maintenance)) detail = off('Ended', `it ended at ${until}`);
  else if (obstacle !== undefined) detail = off('TooFewAvailable', `it waits, as ${obstacle}`);
  else if (!isInForce(maintenance, now)) detail = off('Scheduled', `it starts at ${from}`);
  return withObserved(maintenance, [{ type: 'Active', status: 'True', ...detail }], now, { workloads });
}
