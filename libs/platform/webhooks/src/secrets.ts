import type { WebhookSpec } from '@muster/contracts';
import { MusterError } from '@muster/contracts/core';

const HIDDEN_PATH = '/(hidden)';

const hidePath = (url: string): string => `${URL.parse(url)?.origin ?? ''}${HIDDEN_PATH}`;

/** The spec as readers see it. Whoever knows the path of a Slack URL can post to its channel. */
export const withoutSecrets = (spec: WebhookSpec): WebhookSpec => ({
  ...spec,
  secret: '',
  url: spec.format === 'slack' ? hidePath(spec.url) : spec.url,
});

/** Puts back what `withoutSecrets` took out, so that a Webhook can be read, changed and applied again. */
export function keepSecrets(spec: WebhookSpec, stored: WebhookSpec | undefined): WebhookSpec {
  const secret = spec.secret || (stored?.secret ?? '');
  if (!spec.url.endsWith(HIDDEN_PATH)) return { ...spec, secret };
  if (stored && spec.format === 'slack' && spec.url === hidePath(stored.url))
    return { ...spec, secret, url: stored.url };
  throw new MusterError(
    'invalid',
    `spec.url: ends in ${HIDDEN_PATH}, as Muster shows a Slack URL; write the whole URL`,
  );
}
