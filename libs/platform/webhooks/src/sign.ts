import { Webhook } from 'standardwebhooks';

const SECRET_PREFIX = 'whsec_';

/** The headers of Standard Webhooks. A secret without its prefix is taken as plain text. */
export function signatureHeaders(id: string, body: string, secret: string, now: number): Record<string, string> {
  const headers = { 'webhook-id': id, 'webhook-timestamp': String(Math.floor(now / 1000)) };
  if (secret === '') return headers;
  // The library would refuse base64 without its padding, and read plain text as Latin-1.
  const key = secret.startsWith(SECRET_PREFIX)
    ? Buffer.from(secret.slice(SECRET_PREFIX.length), 'base64')
    : Buffer.from(secret);
  return { ...headers, 'webhook-signature': new Webhook(key, { format: 'raw' }).sign(id, new Date(now), body) };
}
