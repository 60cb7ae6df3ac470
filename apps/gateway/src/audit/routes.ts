import type { AuditEntry } from '@muster/contracts';
import { compareText, formatTime, hasCode, hideTokens, HOUR } from '@muster/contracts/core';
import { reaches } from '@muster/domain/model';
import type { Bus } from '@muster/platform/nats';
import { filterQuery, intervalQuery, periodIn, seenBy } from '../filters.ts';
import { route, type Request, type Route } from '../http/route.ts';
import { MOST_ENTRIES, pageOf } from '../pages.ts';
import { AuditLog } from './log.ts';

const LONGEST_CHANGE = 2048;

/** For a route that has no words of its own. No part of a body is in it. */
function describe({ summary }: Route, { path: { name, check } }: Request<unknown, unknown>): string {
  const target = [name, check].filter(Boolean).join(', ');
  return `${summary.replace(/\. .*/, '')}${target && `: ${target}`}`;
}

/** Has each write recorded, and adds the route that reads the record. */
export function withAudit(bus: Bus, routes: readonly Route[]): Route[] {
  const { clock, scope } = bus.context;
  const log = new AuditLog(bus);
  /** By caller, operation and target: the routine change that was last recorded in this hour. */
  const routine = new Map<string, string>();
  scope.every(HOUR, () => routine.clear());

  async function record(
    { id: operation }: Route,
    { caller, path }: Request<unknown, unknown>,
    change: string,
  ): Promise<void> {
    const { description } = caller;
    const entry = {
      time: formatTime(clock.now()),
      caller: caller.name,
      description,
      namespace: path.namespace,
      operation,
    };
    await log.add({ ...entry, change: hideTokens(change).slice(0, LONGEST_CHANGE) });
  }

  const recording = (inner: Route): Route => ({
    ...inner,
    async handle(request) {
      let change = describe(inner, request);
      const note: typeof request.note = (words, isRoutine) => {
        const key = JSON.stringify([request.caller.name, inner.id, request.path]);
        change = isRoutine && routine.get(key) === words ? '' : words;
        if (isRoutine) routine.set(key, words);
      };
      const isDryRun = (request.query as { dryRun?: boolean }).dryRun === true;
      try {
        const answer = await inner.handle({ ...request, note });
        if (change !== '' && !isDryRun) await record(inner, request, change);
        return answer ?? undefined;
      } catch (error) {
        if (hasCode(error, 'unavailable') && !isDryRun)
          await record(inner, request, `${change} (it failed, and may have taken effect)`);
        throw error;
      }
    },
  });

  const own = route('GET', '/v1/audit', {
    id: 'listAudit',
    summary: 'Who changed what through the gateway, oldest first',
    gives: { 200: { one: 'AuditPage' } },
    role: 'operator',
    reach: 'filtered',
    query: filterQuery.pick({ namespace: true }).extend(intervalQuery(clock, '7d')),
    handle: async ({ caller, query }) => {
      const { namespace } = seenBy(caller, query);
      const entries: AuditEntry[] = [];
      for await (const entry of log.read(periodIn(query))) {
        // What concerns every namespace concerns this one.
        const isAsked = entry.namespace === '' || entry.namespace === (namespace ?? entry.namespace);
        if (isAsked && reaches(caller, entry.namespace) && entries.push(entry) > MOST_ENTRIES) break;
      }
      return { body: pageOf(entries.sort((a, b) => compareText(a.time, b.time))) };
    },
  });
  // A reader's POSTs pull and acknowledge events.
  return [...routes.map((each) => (each.method === 'GET' || each.role === 'reader' ? each : recording(each))), own];
}
