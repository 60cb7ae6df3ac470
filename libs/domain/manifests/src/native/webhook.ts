import { kinds } from '@muster/contracts';
import { HOUR, isDnsLabel, MINUTE } from '@muster/contracts/core';
import { isForPaging, STATES } from '@muster/domain/model';
import * as z from 'zod';
import { checkedText, listOf, orBlank, textLike } from '../schema/building.ts';
import { LIMITS } from '../schema/limits.ts';
import { selector, serviceName } from '../schema/names.ts';
import { durationWithin } from '../schema/times.ts';
import { nativeKind } from './kind.ts';

const KEY_PREFIX = 'whsec_';
const KEY_CURE = `write ${KEY_PREFIX} and the output of "openssl rand -base64 32"`;

// No message here quotes its input: a URL may hold a password or a token too.

const url = checkedText((text) => {
  const isUrl = /^https?:\/\/(?!\/)[^\s\p{Cc}]+$/iu.test(text) && URL.canParse(text);
  if (!isUrl) return 'is not an http or https URL; write one like https://hooks.example.com/repair';
  const { username, password } = new URL(text);
  if (username === '' && password === '') return undefined;
  return 'holds credentials, which Muster does not send; remove them, and have the receiver check the signature';
}).max(4096);

function isKey(base64: string): boolean {
  const unpadded = base64.replace(/={1,2}$/, '');
  return /^[A-Za-z0-9+/]+$/.test(unpadded) && unpadded.length % 4 !== 1;
}

const secret = z
  .string({ error: 'is not text; put it in quotes' })
  .max(1024, 'is too long; give at most 1024 characters')
  .refine(
    (text) => !text.startsWith(KEY_PREFIX) || isKey(text.slice(KEY_PREFIX.length)),
    `starts with ${KEY_PREFIX}, but the rest is not base64; ${KEY_CURE}`,
  );

/** Muster or the connection sets these. */
const OWN_HEADERS = /^(host|connection|keep-alive|upgrade|expect|content-(type|length)|transfer-encoding|webhook-.*)$/i;

const headerName = checkedText((name) => {
  if (!/^[\w!#$%&'*+.^`|~-]{1,256}$/.test(name)) return 'is not the name of a header; write one like Authorization';
  return OWN_HEADERS.test(name) ? 'is a header that Muster sets itself; remove it' : undefined;
});

const headers = z
  .record(
    headerName,
    z
      .string({ error: 'is not text; put it in quotes' })
      .regex(/^[ -~]{0,8192}$/, 'is not one line of ASCII; remove the rest'),
    { error: (issue) => (issue.code === 'invalid_key' ? issue.issues[0]?.message : undefined) },
  )
  .refine((all) => Object.keys(all).length <= LIMITS.headers, `has too many; give at most ${LIMITS.headers}`);

const namespaceOrAll = textLike(
  'a namespace',
  (text) => text === '*' || isDnsLabel(text),
  'write a name, or "*" for all',
);

const events = z.strictObject({
  types: listOf(z.enum(['health', 'service', 'membership', 'repair', 'incident']), LIMITS.names)
    .optional()
    .describe('The types of event. By default, all for cloudevents, and incident for the other formats.'),
  namespaces: listOf(namespaceOrAll, LIMITS.names)
    .optional()
    .describe('Names, or "*" for all. By default, the namespace of the Webhook.'),
  services: listOf(serviceName, LIMITS.names)
    .optional()
    .describe('Only these services, for all but membership events.'),
  selector: selector.optional().describe('Only workloads with these labels, for health and repair events.'),
  states: listOf(z.enum(STATES), LIMITS.names)
    .optional()
    .describe('Only health events of a workload that is in one of these states, or has just left it.'),
});

export const webhook = nativeKind(kinds.Webhook, {
  description: 'A URL that receives events or repair requests.',
  spec: z.strictObject({
    url: url.describe('Where requests are sent, by http or https.'),
    secret: secret
      .optional()
      .describe(
        `The key that requests are signed with: ${KEY_PREFIX} and base64, or plain text. For pagerduty, the ` +
          'routing key. It is never shown, and a write without one keeps the stored one.',
      ),
    headers: headers
      .optional()
      .describe('Sent with each request, such as Authorization. Their values are never shown.'),
    timeout: orBlank(durationWithin(10, 10 * MINUTE).optional()).describe('For one request. The default is 10s.'),
    events: events
      .optional()
      .describe(
        'Which events it gets: all that is set must hold. Without this it gets none, unless its format is for paging.',
      ),
    consoleUrl: orBlank(url.optional()).describe('Where people open the console. Pages link to their incident there.'),
    format: orBlank(z.enum(['cloudevents', 'slack', 'pagerduty', 'alertmanager']).optional()).describe(
      'Of events. The default is cloudevents.',
    ),
    holdDown: orBlank(durationWithin(0, HOUR).optional()).describe(
      'How long a change of a workload or a service waits for further ones, to be sent as one message.',
    ),
  }),
  advise({ spec }, warn) {
    if (isForPaging(spec.format)) {
      if (spec.events?.types.some((type) => type !== 'incident'))
        warn(
          ['spec', 'events', 'types'],
          `names events that the format ${spec.format} does not carry; write [incident]`,
        );
      return;
    }
    for (const field of ['format', 'holdDown'] as const) {
      if (!spec.events && spec[field] !== '') warn(['spec', field], 'has no effect without events; add "events: {}"');
    }
    // Slack checks no signature.
    if (spec.secret !== '' || spec.format === 'slack') return;
    warn(['spec', 'secret'], `is missing, so requests are not signed unless one is stored already; ${KEY_CURE}`);
  },
});
