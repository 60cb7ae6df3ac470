// The formats of the systems that wake people: PagerDuty's Events API v2, and Alertmanager's API v2.
import { Incident, type WebhookSpec } from '@muster/contracts';
import { formatTime, HOUR, MINUTE } from '@muster/contracts/core';
import { isUnresolved } from '@muster/domain/incidents';
import type { Format } from './format.ts';
import { headlineOf } from './incident-topic.ts';
import type { Notice } from './notice.ts';

/** PagerDuty's limit is 1,024 bytes. */
const LONGEST_SUMMARY = 1024;
const MOST_AFFECTED = 200;

const shows = ({ type, summary }: Notice): boolean => type.startsWith('dev.muster.incident.') && summary !== undefined;

const describeCommand = ({ metadata }: Incident): string =>
  `muster describe incident ${metadata.name} -n ${metadata.namespace}`;

/** Its page in the console, if the Webhook says where that is. */
export const linkTo = ({ metadata }: Incident, { consoleUrl }: WebhookSpec): string | undefined =>
  consoleUrl === ''
    ? undefined
    : new URL(`#/incidents/${metadata.namespace}/${metadata.name}`, consoleUrl.replace(/\/?(#.*)?$/, '/')).href;

const affectedBy = ({ status }: Incident): string[] =>
  status.affected.slice(0, MOST_AFFECTED).map(({ namespace, service }) => `${namespace}/${service}`);

function cutToBytes(text: string, bytes: number): string {
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(bytes)).read);
}

export const pagerduty: Format = {
  width: 1,
  shows,
  render({ id, data }, spec) {
    const incident = Incident.create(data);
    const { cause, severity, started, timeline } = incident.status;
    const event = { routing_key: spec.secret, dedup_key: incident.metadata.uid };
    if (!isUnresolved(incident)) return { id, body: { ...event, event_action: 'resolve' } };
    const payload = {
      summary: cutToBytes(headlineOf(incident), LONGEST_SUMMARY),
      source: [cause.namespace, cause.name].filter(Boolean).join('/') || 'muster',
      severity,
      timestamp: started,
      class: cause.type,
      group: incident.metadata.namespace,
      ...(cause.service !== '' && { component: cause.service }),
      custom_details: { affected: affectedBy(incident), timeline, more: describeCommand(incident) },
    };
    return {
      id,
      body: { ...event, event_action: 'trigger', client: 'Muster', client_url: linkTo(incident, spec), payload },
    };
  },
};

export const alertmanager: Format = {
  width: 1,
  shows,
  // It keeps alerts in memory alone.
  remindMs: MINUTE,
  render({ id, data }, webhook, now) {
    const incident = Incident.create(data);
    const { metadata, spec, status } = incident;
    // The labels are the alert's identity, so they come from what never changes. Only a rise in severity pages again.
    const alert = (severity: string, endsAt: string): object => ({
      labels: {
        ...{ alertname: 'MusterIncident', namespace: metadata.namespace, incident: metadata.name },
        ...{ cause: spec.openedFor.type, severity },
        ...(spec.openedFor.service !== '' && { service: spec.openedFor.service }),
      },
      annotations: {
        summary: headlineOf(incident),
        description: `See "${describeCommand(incident)}".`,
        affected: affectedBy(incident).join(', '),
      },
      startsAt: status.started,
      endsAt,
      generatorURL: linkTo(incident, webhook),
    });
    // An outage of the notifier must not pass for a recovery.
    const current = alert(status.severity, status.resolved || formatTime(now + HOUR));
    return { id, body: status.escalated === '' ? [current] : [current, alert('warning', status.escalated)] };
  },
};
