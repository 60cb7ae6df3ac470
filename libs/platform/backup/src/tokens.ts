// A backup cannot say which of its tokens were revoked after it was taken. Only the store that it replaces can.
import { BackupRecord, streams, Token, tokens } from '@muster/contracts';
import type { Bus } from '@muster/platform/nats';
import { decodeRecord } from '@muster/platform/store';
import { readThrough } from './scan.ts';

/** The latest record of each token and agent's credential, by its key. Null for one that was deleted. */
export type TokenRecords = Map<string, Token | null>;

export interface TokenPlan {
  /** Stored in place of what the backup says of them. */
  readonly revoked: readonly Token[];
  /** The keys whose records in the backup are left out, since the store has seen them end. */
  readonly ended: readonly string[];
  /** Good in the backup, and unknown to the store. */
  readonly unconfirmed: readonly Token[];
}

export function planTokens(saved: TokenRecords, present: TokenRecords, now: number): TokenPlan {
  const revoked = [...present.values()].filter((token): token is Token => token !== null && token.revoked !== '');
  const ended = revoked.map((token) => tokens.keyOf(token));
  const unconfirmed: Token[] = [];
  for (const [key, token] of saved) {
    const known = present.get(key);
    if (token?.revoked !== '' || Date.parse(token.expires) <= now || known?.revoked) continue;
    if (known === undefined) unconfirmed.push(token);
    else if (known?.hash !== token.hash) ended.push(key);
  }
  return { revoked, ended, unconfirmed };
}

export async function tokensInStore(bus: Bus): Promise<TokenRecords> {
  const found: TokenRecords = new Map();
  await readThrough(bus, { ...streams.resources, subjects: [`${tokens.prefix}>`] }, 'latest', ({ key, data }) =>
    found.set(key, (data && decodeRecord(bus, tokens, key, data)) ?? null),
  );
  return found;
}

/** One that does not decode counts as deleted, as it does for the services. */
export function tokenIn({ data, deleted }: BackupRecord): Token | null {
  try {
    return deleted ? null : Token.decode(data);
  } catch {
    return null;
  }
}

export const recordOf = (token: Token): BackupRecord =>
  BackupRecord.create({ key: tokens.keyOf(token), data: Token.encode(token) });
