// Which hosts get traffic.
import { SECOND } from '@muster/contracts/core';
import { entriesOf, type History } from '../../chaos/history.ts';
import { downtime } from '../../chaos/rules/downtime.ts';
import { fleetEvents, isTakenForDead } from '../../chaos/rules/events.ts';
import { trial, type Trial } from '../../chaos/rules/rule.ts';

/** For hosts to be told of their peers and to reach them, which takes a few heartbeats. */
export const ACQUAINTANCE_MS = 6 * SECOND;
/** A host that its peers could not reach is set aside for this long. */
const ASIDE_MS = 30 * SECOND;
export const LEAVE_MS = SECOND;
/** They leave the host's kernel running, or its way to NATS open. */
const FALSE_DEATHS = ['kill-agent', 'pause-agent', 'cut-agent', 'cut-from-peers'];

/** It is promised while nothing else is wrong. Otherwise the lease takes the host out. */
export function* deadHostsLeaveTraffic(history: History): Iterable<Trial> {
  const [faults, traffic] = [entriesOf(history, 'healed'), entriesOf(history, 'traffic')];
  for (const { cause, workloads, at: diedAt } of entriesOf(history, 'down')) {
    if (cause !== 'isolated') continue;
    const at = diedAt + LEAVE_MS;
    const [own, ...others] = faults.filter(
      (fault) =>
        fault.since <= at && diedAt <= fault.at + ACQUAINTANCE_MS + (fault.kind === 'cut-from-peers' ? ASIDE_MS : 0),
    );
    if (!own || own.at <= at || others.length > 0) continue;
    const known = traffic.filter((entry) => entry.at <= at && workloads.includes(entry.workload));
    const latest = new Map(known.map((entry) => [`${entry.output} ${entry.workload}`, entry]));
    for (const { output, workload, isRouted } of latest.values())
      yield trial(at, !isRouted, `${output} routes to ${workload} a second after its host died`);
  }
}

/** It is put to the test by each fault that makes a host look dead from one side. */
export function* liveHostsStayInTraffic(history: History): Iterable<Trial> {
  for (const { kind, since, at } of entriesOf(history, 'healed'))
    if (FALSE_DEATHS.includes(kind) && at - since > LEAVE_MS) yield { at };
  const wasIsolated = downtime(history, ['isolated']);
  const isOut = new Set<string>();
  for (const event of fleetEvents(history)) {
    const { workload, at } = event;
    const wasOut = isOut.delete(workload);
    if (!isTakenForDead(event)) continue;
    isOut.add(workload);
    if (!wasOut && !wasIsolated(workload, at)) yield { at, breach: `the live host of ${workload} was taken for dead` };
  }
}
