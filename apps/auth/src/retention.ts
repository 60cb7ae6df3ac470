import type { Token } from '@muster/contracts';
import { formatTime } from '@muster/contracts/core';

export interface RetentionFacts {
  readonly token: Token;
  /** Of an agent's credential, the token that it joined with. */
  readonly joinToken: Token | undefined;
  /** For a credential, whether its agent is on the roll. For a token, whether any credential came from it. */
  readonly isInUse: boolean;
  readonly keepMs: number;
  readonly now: number;
}

export interface Retention {
  /** What to store. Undefined to delete it. */
  readonly token: Token | undefined;
  /** Infinity for never. */
  readonly wakeAt: number;
}

const timeOf = (text = ''): number => (text === '' ? Infinity : Date.parse(text));
const endOf = (token: Token | undefined): number => Math.min(timeOf(token?.revoked), timeOf(token?.expires));

/** A credential expires once its agent has been off the roll for `keepMs`. What has ended is deleted after as long. */
export function evaluateRetention({ token, joinToken, isInUse, keepMs, now }: RetentionFacts): Retention {
  const keep = (kept: Token, endedAt: number): Retention =>
    now < endedAt + keepMs ? { token: kept, wakeAt: endedAt + keepMs } : { token: undefined, wakeAt: Infinity };

  // A first admin token that is not in the store gets stored again, so its revocation must stay.
  if (token.namespace === '') return keep(token, isInUse || token.createdBy === '' ? Infinity : endOf(token));
  // It is all that keeps its join token from bringing the name back.
  if (token.revoked !== '') return keep(token, Math.max(timeOf(token.revoked), endOf(joinToken)));
  const expires = isInUse ? '' : token.expires || formatTime(now + keepMs);
  return keep({ ...token, expires }, Math.min(timeOf(expires), timeOf(joinToken?.revoked)));
}
