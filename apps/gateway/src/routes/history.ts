import {
  coverage,
  COVERAGE_SUBJECT,
  healthEvents,
  healthSubject,
  kinds,
  uptimes,
  uptimeSubject,
  type Incident,
  type Uptime,
} from '@muster/contracts';
import { compareText, DAY, isSameService, MINUTE, MusterError, tryParseLongDuration } from '@muster/contracts/core';
import {
  Availability,
  entriesOfEvent,
  entriesOfIncident,
  entriesOfRepair,
  entriesOfUptime,
  type HistoryEntry,
  type Period,
} from '@muster/domain/history';
import { DependencyGraph, serviceKey } from '@muster/domain/incidents';
import { reaches, type Caller } from '@muster/domain/model';
import type { Store } from '@muster/platform/store';
import * as z from 'zod';
import { filterQuery, intervalQuery, matches, periodIn, seenBy, type Filter } from '../filters.ts';
import { route, type Route } from '../http/route.ts';
import { MOST_ENTRIES, pageOf } from '../pages.ts';
import type { HealthView } from '../views/health.ts';

const PAGE = 4096;
const MOST_STEPS = 400;

type Scope = Readonly<{ namespace: string; service?: string }>;

const step = z
  .string()
  .refine(
    (text) => (tryParseLongDuration(text) ?? 0) >= MINUTE,
    'is not a duration of a minute or more; write one like 1d',
  )
  .transform((text) => tryParseLongDuration(text) ?? DAY)
  .optional()
  .describe('With service: give a report for each stretch of this length, such as 1d.');

function stepsOf({ from, to }: Period, stepMs: number): Period[] {
  const count = Math.ceil((to - from) / stepMs);
  if (count > MOST_STEPS)
    throw new MusterError('invalid', `step: that makes ${count} reports; keep within ${MOST_STEPS}`);
  return Array.from({ length: count }, (_, at) => ({
    from: from + at * stepMs,
    to: Math.min(to, from + (at + 1) * stepMs),
  }));
}

/** An incident of another namespace is only named to a caller who may not see it. */
function incidentEntries(incident: Incident, { namespace, service }: Scope, caller: Caller): HistoryEntry[] {
  const { cause, affected } = incident.status;
  const concerns = [cause, ...affected].some(
    (each) => each.namespace === namespace && (service === undefined || isSameService(each.service, service)),
  );
  if (!concerns) return [];
  const entries = entriesOfIncident(incident);
  return reaches(caller, incident.metadata.namespace)
    ? entries
    : entries.map((entry) => ({ ...entry, name: '', namespace: '', service: '', message: 'in another namespace' }));
}

export function historyRoutes(store: Store, health: HealthView): Route[] {
  const { clock } = store.bus.context;
  const [records, covered] = [store.table(uptimes), store.table(coverage)];
  const [repairs, incidents, policies] = [
    store.table(kinds.Remediation),
    store.table(kinds.Incident),
    store.table(kinds.ServicePolicy),
  ];
  const repairsBy = repairs.index(({ metadata, spec }) => [
    metadata.namespace,
    serviceKey(metadata.namespace, spec.service),
  ]);
  const incidentsBy = incidents.index(({ status }) => [
    ...new Set([status.cause, ...status.affected].map((each) => each.namespace)),
  ]);

  function uptimesOf(filter: Filter): Uptime[] {
    const { namespace, service } = filter;
    const candidates =
      namespace !== undefined && service !== undefined
        ? [records.get(uptimeSubject(namespace, service)) ?? []].flat()
        : [...records.values()];
    return candidates
      .filter((uptime) => matches(filter, { ...uptime, labels: {} }))
      .sort((a, b) => compareText(a.namespace, b.namespace) || compareText(a.service, b.service));
  }

  /** A restore stores old events anew, so only their own times count. It stops once a page is full. */
  async function healthEntries({ namespace, service }: Scope, { from, to }: Period): Promise<HistoryEntry[]> {
    const subject =
      service === undefined ? `${healthEvents.prefix}${namespace}.>` : healthSubject(namespace, service, '*');
    const entries: HistoryEntry[] = [];
    for (
      let next = await health.firstSequenceAt(new Date(Math.max(0, from - MINUTE)));
      entries.length <= MOST_ENTRIES;
    ) {
      const { events, end, reachesPresent } = await health.read([subject], next, PAGE);
      for (const { event } of events) if (Date.parse(event.time) >= from) entries.push(...entriesOfEvent(event));
      if (reachesPresent || Date.parse(events.at(-1)?.event.time ?? '') > to) break;
      next = end + 1;
    }
    return entries;
  }

  return [
    route('GET', '/v1/namespaces/{namespace}/history', {
      id: 'listTimeline',
      mayBeStale: true,
      summary: "A namespace's or a service's health, repairs, maintenances and incidents, oldest first",
      gives: { 200: { one: 'HistoryPage' } },
      query: filterQuery.pick({ service: true }).extend(intervalQuery(clock, '24h')),
      handle: async ({ caller, path: { namespace }, query }) => {
        const [period, scope] = [periodIn(query), { namespace, service: query.service }];
        const entries = [
          ...(await healthEntries(scope, period)),
          ...uptimesOf(scope).flatMap((uptime) => entriesOfUptime(uptime, period)),
          ...incidentsBy.values(namespace).flatMap((incident) => incidentEntries(incident, scope, caller)),
          ...repairsBy
            .values(scope.service === undefined ? namespace : serviceKey(namespace, scope.service))
            .flatMap(entriesOfRepair),
        ].filter(({ time }) => Date.parse(time) >= period.from && Date.parse(time) <= period.to);
        return { body: pageOf(entries.sort((a, b) => compareText(a.time, b.time))) };
      },
    }),
    route('GET', '/v1/availability', {
      id: 'listAvailability',
      mayBeStale: true,
      summary: 'For how much of the time each service was up',
      gives: { 200: { list: 'Availability' } },
      reach: 'filtered',
      query: filterQuery.pick({ namespace: true, service: true }).extend({ ...intervalQuery(clock, '30d'), step }),
      handle: ({ caller, query }) => {
        if (query.step !== undefined && query.service === undefined)
          throw new MusterError('invalid', 'step: needs service; add that');
        const record = covered.get(COVERAGE_SUBJECT);
        if (!record) return { items: [] };
        const [availability, graph, asked] = [
          new Availability(record, clock.now()),
          new DependencyGraph(policies.values()),
          periodIn(query),
        ];
        const periods =
          query.step === undefined ? [asked] : stepsOf({ ...asked, to: Math.min(asked.to, clock.now()) }, query.step);
        const items = uptimesOf(seenBy(caller, query)).flatMap((uptime) =>
          periods.flatMap(
            (period) =>
              availability.of(uptime, period, graph.objectiveOf(serviceKey(uptime.namespace, uptime.service))) ?? [],
          ),
        );
        return { items };
      },
    }),
  ];
}
