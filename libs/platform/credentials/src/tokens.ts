import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import type { Token } from '@muster/contracts';

const FORM = /^muster_([a-z0-9]{12})_[\w-]{43}$/;

export const TOKEN_HINT = 'an admin makes one with "muster token create"';

/** By its id, and for an agent's credential its namespace. */
export type FindToken = (id: string, namespace: string) => Token | undefined;

/** Secrets are 256 random bits, so a fast hash loses nothing. */
export const hashOf = (secret: string): string => createHash('sha256').update(secret).digest('hex');

export function mintToken(): { text: string; id: string; hash: string } {
  const id = randomBytes(6).toString('hex');
  const text = `muster_${id}_${randomBytes(32).toString('base64url')}`;
  return { text, id, hash: hashOf(text) };
}

/** Only the admin token of a folder is made by nobody. */
export const isFromInit = ({ role, createdBy }: Token): boolean => role === 'admin' && createdBy === '';

/** The id in a token's text, if it has the form of one. */
export const readToken = (text: string): string | undefined => FORM.exec(text)?.[1];

/** Why a stored token or credential is no longer good, if it is not. An agent's ends with its join token's revocation. */
export function refusalOf(token: Token, find: FindToken, now: number): string | undefined {
  const title =
    token.namespace === '' ? `the token ${token.id}` : `the credential of the agent ${token.namespace}/${token.id}`;
  if (token.revoked !== '') return `${title} was revoked at ${token.revoked}`;
  if (token.expires !== '' && !(now < Date.parse(token.expires))) return `${title} expired at ${token.expires}`;
  if (token.joinedWith === '' || find(token.joinedWith, '')?.revoked === '') return undefined;
  return `${title} came from the token ${token.joinedWith}, which was revoked`;
}

/** Nothing is said of a record unless the secret is its own. */
export function evaluateToken(
  secret: string,
  token: Token | undefined,
  find: FindToken,
  now: number,
): { token: Token } | { refusal: string } {
  const [given, stored] = [Buffer.from(hashOf(secret)), Buffer.from(token?.hash ?? '')];
  if (!token || given.length !== stored.length || !timingSafeEqual(given, stored))
    return { refusal: 'the token is not known' };
  const refusal = refusalOf(token, find, now);
  return refusal === undefined ? { token } : { refusal };
}
