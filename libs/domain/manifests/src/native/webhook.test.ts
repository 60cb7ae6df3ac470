import { kinds } from '@muster/contracts';
import { expect, it } from 'vitest';
import { presentResource } from '../index.ts';
import { accepted, errorsOf, native, warningsOf } from '../test/documents.ts';

const url = 'https://hooks.example.com/repair';
const webhook = (spec) => native('Webhook', { url, secret: 'plain text', ...spec });

it.each([
  [{ url: 'hooks.example.com/31337' }, /^spec.url: is not an http or https URL/],
  [{ url: 'ftp://example.com/31337' }, /^spec.url: is not an http or https URL/],
  [{ url: 'https://example.com:31337x' }, /^spec.url: is not an http or https URL/],
  [{ url: 'https://me:31337@example.com' }, /^spec.url: holds credentials/],
  [{ secret: 'whsec_31337!' }, /^spec.secret: .*not base64/],
  [{ secret: 'whsec_' }, /^spec.secret: .*not base64/],
  [{ secret: 31337 }, /^spec.secret: is not text/],
  [{ secret: '31337'.repeat(300) }, /^spec.secret: /],
  [{ timeout: '0s' }, /^spec.timeout: .*too short/],
  [{ events: { types: ['helth'] } }, /^spec.events.types\[0\]: .*health/],
  [{ events: { states: ['down'] } }, /^spec.events.states\[0\]: /],
  [{ events: { namespaces: ['team-*'] } }, /^spec.events.namespaces\[0\]: .*"\*" for all/],
  [{ events: {}, format: 'teams' }, /^spec.format: .*slack/],
  [{ events: {}, holdDown: '2h' }, /^spec.holdDown: .*too long/],
])('refuses case %# without showing what may be secret', (spec, error) => {
  const errors = errorsOf(webhook(spec));
  expect(errors).toEqual([expect.stringMatching(error)]);
  expect(errors.join()).not.toContain('31337');
});

it.each(['plain text', 'whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw', 'whsec_YWJjZA=='])(
  'shows the secret %s only to a writer',
  (secret) => {
    const resource = accepted(webhook({ secret }));
    expect(presentResource(kinds.Webhook, resource).spec).toStrictEqual({ url });
    expect(presentResource(kinds.Webhook, resource, { withSecrets: true }).spec).toStrictEqual({ url, secret });
  },
);

it('warns when it has no secret', () => {
  expect(warningsOf(webhook({}))).toEqual([]);
  expect(warningsOf(webhook({ secret: undefined }))).toEqual([expect.stringMatching(/^spec.secret: .*not signed/)]);
});

it('keeps an empty event filter, and warns of settings that need one', () => {
  expect(presentResource(kinds.Webhook, accepted(webhook({ events: {} }))).spec).toStrictEqual({ url, events: {} });
  expect(warningsOf(webhook({ events: {}, format: 'slack', secret: undefined }))).toEqual([]);
  expect(warningsOf(webhook({ holdDown: '1m' }))).toEqual([expect.stringMatching(/^spec.holdDown: has no effect/)]);
});
