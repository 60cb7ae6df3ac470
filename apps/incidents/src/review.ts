import { randomUUID } from 'node:crypto';
import { kinds, type Incident, type IncidentCause, type Remediation } from '@muster/contracts';
import { isSame } from '@muster/contracts/core';
import {
  causeKey,
  findOutages,
  reviewIncidents,
  serviceKey,
  Silences,
  type OutageFacts,
} from '@muster/domain/incidents';
import { DEFAULT_MESH, normaliseName } from '@muster/domain/model';
import { isRetired, lapseOf, type Leaders, type Term } from '@muster/platform/election';
import { WorkQueue } from '@muster/platform/runtime';
import type { View } from './view.ts';

/** A burst of changes costs one review. */
const MERGE_MS = 50;
/** Reviews get at most this share of the time, however much is down. */
const MOST_LOAD = 0.2;
const LONGEST_STEM = 200;

/** Reviews all incidents whenever something that is wrong changes, and when one is due. */
export function keepIncidents(term: Term, view: View, leaders: Leaders, alertAfterMs: number): void {
  const { scope, clock } = term;
  // After an outage of the whole control plane, the other services get their time to start too.
  const ledSince = clock.now();
  let lapsed: OutageFacts['lapsed'] | undefined;
  let beginnings: OutageFacts['beginnings'];
  let silences: Silences | undefined;
  let pauseMs = MERGE_MS;

  const queue = new WorkQueue(term, 'incidents', async () => {
    // Before the leases have been read, a part of Muster that is still down would pass for recovered.
    if (!lapsed || !term.isLeading()) return MERGE_MS;
    const [now, began] = [clock.now(), clock.monotonic()];
    if (!silences || now >= silences.changeAt) silences = new Silences(view.silences.values(), now);
    const incidents = view.unresolved();
    const common = { graph: view.graph(), alertAfterMs, now };
    const known = new Set(incidents.map(({ status }) => causeKey(status.cause)));
    const found = findOutages({
      ...common,
      fleet: view.fleet,
      silences,
      lapsed,
      beginnings,
      known,
      repairPolicies: view.stuckPolicies(),
    });
    beginnings = found.beginnings;
    const taken = new Set<string>();
    const { changes, wakeAt } = reviewIncidents({
      ...{ ...common, incidents, outages: found.outages },
      identify: ({ cause }) => ({ ...nameFor(cause, view, taken), uid: randomUUID() }),
      repairsOf: (incident) => repairsOf(incident, view),
    });
    pauseMs = Math.max(MERGE_MS, (clock.monotonic() - began) / MOST_LOAD);
    // If another leader has written meanwhile, its write stands, and asks for another review.
    await Promise.all(
      changes.map(({ before, after }) =>
        view.incidents.update(kinds.Incident.keyOf(after), (current) => (isSame(current, before) ? after : current)),
      ),
    );
    const nextAt = Math.min(wakeAt, found.wakeAt);
    return nextAt === Infinity ? undefined : Math.max(0, nextAt - clock.now());
  });

  const review = (): void => queue.addSoon('', pauseMs);
  for (const table of [view.events, view.policies, view.repairPolicies, view.repairs]) table.changes.on(scope, review);
  view.incidents.changes.on(scope, ({ isOwn }) => isOwn || review());
  view.silences.changes.on(scope, () => {
    silences = undefined;
    review();
  });
  leaders.changes.on(scope, () => {
    const before = lapsed;
    lapsed = [...leaders.all].flatMap(([name, seen]) => {
      const lapse = isRetired(seen) ? undefined : lapseOf(seen);
      return lapse
        ? { name, since: Math.max(ledSince, Date.parse(lapse.since)), message: `${name} ${lapse.cause}` }
        : [];
    });
    if (!isSame(before, lapsed)) queue.add('');
  });
}

/** Incidents of one cause are numbered, so two leaders pick the same name and only one can store it. */
function nameFor(cause: IncidentCause, { incidents }: View, taken: Set<string>): Record<'namespace' | 'name', string> {
  const namespace = cause.namespace || DEFAULT_MESH.namespace;
  const words = cause.type === 'service' ? cause.name : `${cause.type}-${cause.name || 'all'}`;
  const stem = normaliseName(words.slice(0, LONGEST_STEM).replaceAll('/', '-'));
  for (let number = 1; ; number++) {
    const name = `${stem}-${number}`;
    const key = kinds.Incident.key(namespace, name);
    if (incidents.sequenceOf(key) > 0 || taken.has(key)) continue;
    taken.add(key);
    return { namespace, name };
  }
}

function repairsOf({ status: { cause, affected } }: Incident, { fleet, repairsByTarget }: View): Remediation[] {
  const lost = cause.type === 'host' ? [...(fleet.losses.get(causeKey(cause))?.casualties.values() ?? [])] : [];
  return [
    ...[cause, ...affected].flatMap(({ namespace, service }) => (service === '' ? [] : serviceKey(namespace, service))),
    ...lost.map(({ namespace, workload }) => `${namespace} ${workload}`),
  ].flatMap((target) => repairsByTarget.values(target));
}
