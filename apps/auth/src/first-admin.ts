import { Token, tokenSubject } from '@muster/contracts';
import { formatTime } from '@muster/contracts/core';
import { isFromInit } from '@muster/platform/credentials';
import type { Term } from '@muster/platform/election';
import type { Credentials } from '@muster/platform/nats';
import { WorkQueue } from '@muster/platform/runtime';
import type { Table } from '@muster/platform/store';

/** Only earlier ones, so that a replica that still runs with an old folder cannot shut out the new one. */
const replaces = (own: Token, other: Token): boolean =>
  isFromInit(other) &&
  other.id !== own.id &&
  other.revoked === '' &&
  own.revoked === '' &&
  other.created <= own.created;

/** Stores the admin token of this service's folder, and revokes those of the folders before it. */
export function installAdmin(term: Term, tokens: Table<Token>, keys: NonNullable<Credentials['auth']>): void {
  const key = tokenSubject('', keys.admin.id);
  new WorkQueue(term, 'first-admin', async () => {
    const now = formatTime(term.clock.now());
    const own =
      tokens.get(key) ??
      Token.create({ ...keys.admin, role: 'admin', description: 'made by muster init', created: now });
    const replaced = keys.keepsAdminTokens ? [] : [...tokens.values()].filter((other) => replaces(own, other));
    // First, since the service is ready once its own is stored.
    for (const { id } of replaced) {
      await tokens.update(tokenSubject('', id), (token) => token && { ...token, revoked: token.revoked || now });
      term.log.info({ token: id }, 'revoked the admin token of an earlier "muster init"');
    }
    await tokens.update(key, (current) => current ?? own);
    return undefined;
  }).add('');
}
