// The changes that an Incident goes through.
import { Incident, type AffectedService, type Remediation, type TimelineEntry } from '@muster/contracts';
import { compareText, formatTime } from '@muster/contracts/core';
import { causeKey, serviceKey } from './causes.ts';
import type { Outage } from './outages.ts';

const LONGEST_TIMELINE = 100;
const LONGEST_ENTRY = 500;
/** So that the record fits in one message. */
const MOST_AFFECTED = 2000;

type Status = Incident['status'];
export type Identity = Pick<Incident['metadata'], 'namespace' | 'name' | 'uid'>;

/** An entry that the timeline has already is not added again. */
function edit(incident: Incident, changes: Partial<Status>, entries: readonly TimelineEntry[] = []): Incident {
  const all = [
    ...incident.status.timeline,
    ...entries.map(({ time, message }) => ({ time, message: message.slice(0, LONGEST_ENTRY) })),
  ];
  const timeline = [...new Map(all.map((entry) => [entry.time + entry.message, entry])).values()];
  timeline.sort((a, b) => compareText(a.time, b.time));
  timeline.splice(LONGEST_TIMELINE / 2, Math.max(0, timeline.length - LONGEST_TIMELINE));
  return { ...incident, status: { ...incident.status, ...changes, timeline } };
}

const entry = (time: number, message: string): TimelineEntry => ({ time: formatTime(time), message });

export const openIncident = ({ cause, summary, since }: Outage, identity: Identity, now: number): Incident =>
  Incident.create({
    metadata: { ...identity, generation: 1, creationTimestamp: formatTime(now) },
    spec: { openedFor: cause },
    status: {
      ...{ managedBy: 'muster/incidents', state: 'open', severity: 'warning', cause, summary },
      ...{ started: formatTime(since), timeline: [entry(since, summary)] },
    },
  });

export const withDeeperCause = (incident: Incident, { cause, summary }: Outage, now: number): Incident =>
  edit(incident, { cause, summary }, [entry(now, `A deeper cause has been found: ${summary}`)]);

/** Lists the services among the outages as affected, and notes the policies and the parts of Muster among them. */
export function withEffects(incident: Incident, outages: readonly Outage[], now: number): Incident {
  const { status } = incident;
  const own = causeKey(status.cause);
  const affected = new Map<string, AffectedService>(
    status.affected.map((each) => [serviceKey(each.namespace, each.service), each]),
  );
  affected.delete(own);
  const effects = outages.filter(({ key }) => key !== own);
  const added = effects
    .filter(({ key, cause }) => cause.type === 'service' && !affected.has(key))
    .slice(0, MOST_AFFECTED - affected.size);
  for (const { key, cause } of added) affected.set(key, { namespace: cause.namespace, service: cause.service });
  const names = added.slice(0, 5).map(({ cause }) => `${cause.namespace}/${cause.service}`);
  const more = added.length > names.length ? ` and ${added.length - names.length} more` : '';
  const entries = [
    ...(added.length > 0 ? [entry(now, `Down with it: ${names.join(', ')}${more}`)] : []),
    ...effects
      .filter(({ cause }) => cause.type !== 'service' && cause.type !== 'host')
      .map(({ since, summary }) => entry(since, summary)),
  ];
  const isRising = status.severity !== 'critical' && outages.some(({ isCritical }) => isCritical);
  const rise = isRising && { severity: 'critical', escalated: status.paged && formatTime(now) };
  return edit(
    incident,
    { ...rise, affected: [...affected].sort(([a], [b]) => compareText(a, b)).map(([, each]) => each) },
    entries,
  );
}

/** While its cause is an outage. It is announced as soon as nothing silences it. */
export function whileDown(incident: Incident, { silencedBy }: Outage, now: number): Incident {
  const { state, paged, silencedBy: before } = incident.status;
  const news = [
    ...(state === 'recovering' ? ['It is down again'] : []),
    ...(silencedBy === before ? [] : [silencedBy === '' ? `The ${before} has ended` : `Silenced by ${silencedBy}`]),
  ];
  const changes = {
    state: 'open',
    recovered: '',
    silencedBy,
    paged: paged || (silencedBy === '' ? formatTime(now) : ''),
  };
  return edit(
    incident,
    changes,
    news.map((message) => entry(now, message)),
  );
}

export const whileRecovering = (incident: Incident, now: number): Incident =>
  incident.status.state === 'recovering'
    ? incident
    : edit(incident, { state: 'recovering', recovered: formatTime(now) }, [entry(now, 'The cause has recovered')]);

export function resolve(incident: Incident, now: number, successor?: Incident): Incident {
  const mergedInto = successor ? `${successor.metadata.namespace}/${successor.metadata.name}` : '';
  const message = successor ? `Merged into ${mergedInto}, which has its cause` : 'Resolved: the recovery has held';
  return edit(incident, { state: 'resolved', resolved: formatTime(now), mergedInto }, [entry(now, message)]);
}

export function withRepairs(incident: Incident, repairs: readonly Remediation[]): Incident {
  const entries = repairs
    .filter(({ status }) => status.ended === '' || status.ended >= incident.status.started)
    .flatMap(({ metadata, spec, status }) => [
      {
        time: metadata.creationTimestamp,
        message: `The repair ${metadata.name} of ${spec.workload} started: ${spec.message}`,
      },
      { time: status.ended, message: `The repair ${metadata.name} ended (${status.outcome}): ${status.message}` },
    ]);
  return edit(
    incident,
    {},
    entries.filter(({ time }) => time !== ''),
  );
}
