import { Incident } from '@muster/contracts';
import { formatTime } from '@muster/contracts/core';
import type { Format } from './format.ts';
import { alertmanager, linkTo, pagerduty } from './paging.ts';

const LONGEST_TEXT = 1000;
const ESCAPES: Readonly<Record<string, string>> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  // Slack needs angle brackets for a mention, but servers that take its format find one in a bare @channel.
  '@': '@\u200b',
};

const cloudEvents: Format = {
  width: 8,
  shows: () => true,
  render: ({ id, type, namespace, subject, time, changes, data }) => ({
    id,
    contentType: 'application/cloudevents+json',
    body: {
      specversion: '1.0',
      id,
      source: namespace === undefined ? '/muster' : `/muster/namespaces/${namespace}`,
      type,
      subject,
      time: formatTime(time),
      datacontenttype: 'application/json',
      changes,
      data,
    },
  }),
};

function asSlackText(text: string): string {
  const line = text.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]+/gu, ' ');
  const short = line.length > LONGEST_TEXT ? `${line.slice(0, LONGEST_TEXT).replace(/\p{Cs}$/u, '')}…` : line;
  return short.replace(/[&<>@]/g, (character) => ESCAPES[character] ?? character);
}

const slack: Format = {
  // A channel is read from top to bottom.
  width: 1,
  shows: ({ summary }) => summary !== undefined,
  render({ id, type, summary = '', changes, data }, spec) {
    const link = type.startsWith('dev.muster.incident.') ? linkTo(Incident.create(data), spec) : undefined;
    const text = `${changes === undefined ? '' : `After ${changes} changes: `}${asSlackText(summary)}${link ? ` <${link}>` : ''}`;
    return { id, body: { text, mrkdwn: false, parse: 'none', unfurl_links: false, unfurl_media: false } };
  },
};

const FORMATS: Readonly<Record<string, Format>> = { slack, pagerduty, alertmanager };

export const formatOf = (name: string): Format => FORMATS[name] ?? cloudEvents;
