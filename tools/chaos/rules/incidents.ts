import type { Incident } from '@muster/contracts';
import { SECOND } from '@muster/contracts/core';
import { entriesOf, type Fact, type History } from '../history.ts';
import { deadlines } from './deadlines.ts';
import { trial, type Trial } from './rule.ts';
import { serviceOutages } from './service-outages.ts';

export const ALERT_AFTER_MS = 2 * SECOND;
/** An outage is in an incident by then. */
export const INCIDENT_DUE_MS = ALERT_AFTER_MS + SECOND;
/** For a request that a fault has swallowed to time out. */
export const RECOVERY_MS = 10 * SECOND;

export const incidentFact = ({ metadata, status }: Incident): Fact => ({
  type: 'incident',
  uid: metadata.uid,
  services: status.state === 'resolved' ? [] : [status.cause, ...status.affected].map(({ service }) => service),
});

/**
 * From when it is due, an outage is in an unresolved incident, and no two have taken it on. A lost host's incident goes
 * on listing the services of earlier outages, so those do not count as a second.
 */
export function* outagesHaveOneIncident(history: History): Iterable<Trial> {
  const records = entriesOf(history, 'incident');
  const deadlineOf = deadlines(history, INCIDENT_DUE_MS, { service: RECOVERY_MS, nats: RECOVERY_MS });
  for (const { service, from, to } of serviceOutages(history)) {
    const lostAt = entriesOf(history, 'store-lost').findLast(({ at }) => at <= from)?.at ?? 0;
    const covering = (time: number): string[] => {
      const known = records.filter(({ at }) => lostAt < at && at <= time);
      const latest = new Map(known.map(({ uid, services }) => [uid, services]));
      return [...latest].flatMap(([uid, services]) => (services.includes(service) ? uid : []));
    };
    const dueAt = deadlineOf(from);
    for (const at of dueAt < to ? [dueAt, to - 1] : []) {
      const all = covering(at);
      const own = all.filter((uid) => !covering(from).includes(uid));
      yield trial(
        at,
        all.length > 0 && own.length <= 1,
        `${service} is in ${all.length} incidents, ${at - from} ms into its outage`,
      );
    }
  }
}
