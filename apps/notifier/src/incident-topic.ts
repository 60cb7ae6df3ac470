import { kinds, type Incident } from '@muster/contracts';
import { formatDuration, isSame, SECOND } from '@muster/contracts/core';
import { isUnresolved } from '@muster/domain/incidents';
import { presentResource } from '@muster/domain/manifests';
import type { News, Notice, Reach } from './notice.ts';
import type { Topic } from './topics.ts';

const MOST_NAMED = 5;

export const isAnnounced = (incident: Incident): boolean => isUnresolved(incident) && incident.status.paged !== '';

/** An incident concerns each namespace that it has touched. The loss of a zone or of a part of Muster concerns all. */
function reachOf({ spec, status }: Incident): Reach {
  const touched = [spec.openedFor, status.cause, ...status.affected];
  return {
    namespaces: status.cause.namespace === '' ? undefined : [...new Set(touched.map(({ namespace }) => namespace))],
    services: [...new Set(touched.map(({ service }) => service))].filter((service) => service !== ''),
  };
}

/** One sentence, for the top of a page. */
export function headlineOf({ metadata, status }: Incident): string {
  const names = status.affected.map(({ namespace, service }) =>
    namespace === metadata.namespace ? service : `${namespace}/${service}`,
  );
  const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '';
  return status.summary + (names.length > 0 ? `. Down with it: ${names.slice(0, MOST_NAMED).join(', ')}${more}` : '');
}

function newsOf(verb: string, incident: Incident, opening: string | undefined): News {
  const { namespace, name } = incident.metadata;
  return {
    type: `dev.muster.incident.${verb}`,
    data: presentResource(kinds.Incident, incident),
    summary: opening && `Incident ${namespace}/${name} ${opening}: ${headlineOf(incident)}`,
    reach: reachOf(incident),
  };
}

function endOf({ status: { started, recovered, mergedInto } }: Incident): string {
  if (mergedInto !== '') return `is merged into ${mergedInto}`;
  return `is resolved after ${formatDuration(Math.ceil((Date.parse(recovered) - Date.parse(started)) / SECOND) * SECOND)}. It was`;
}

/** Nothing is told of an incident until it is paged, and while it is silenced only its end. */
export const incident: Topic<Incident> = {
  name: 'incident',
  collection: kinds.Incident,
  originOf: ({ metadata }) => ({ namespace: metadata.namespace, subject: `incidents/${metadata.name}` }),
  newsOf(previous, current) {
    if (!current?.status.paged) return [];
    const before =
      previous?.metadata.uid === current.metadata.uid && previous.status.paged !== '' ? previous : undefined;
    if (!isUnresolved(current))
      return before && !isUnresolved(before) ? [] : [newsOf('resolved', current, endOf(current))];
    const opened = newsOf('opened', current, `(${current.status.severity})`);
    if (!before) return [opened];
    if (current.status.silencedBy !== '') return [];
    const hasEscalated = current.status.severity !== before.status.severity;
    const known = reachOf(before);
    const updated = { ...newsOf('updated', current, hasEscalated ? 'is now critical' : undefined), reach: known };
    // For a Webhook that it has only now come to concern, this is where it opens.
    return isSame(known, opened.reach) ? [updated] : [updated, { ...opened, knownTo: known }];
  },
};

/** Says again that an incident is open, to a receiver that would forget it. */
export const reminderOf = (open: Incident, time: number): Omit<Notice, 'sequence'> => ({
  ...incident.originOf(open),
  ...newsOf('updated', open, 'is still open'),
  ...{ id: `${open.metadata.uid}-${time}-reminder`, topic: incident.name, time },
});
