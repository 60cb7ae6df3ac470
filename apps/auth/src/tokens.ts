import { apiCalls, Token, tokens as collection, tokenSubject, type WriteResult } from '@muster/contracts';
import { formatTime, MINUTE, MusterError, SECOND } from '@muster/contracts/core';
import type { Term } from '@muster/platform/election';
import { WorkQueue } from '@muster/platform/runtime';
import { compact, type Table } from '@muster/platform/store';
import type { Authenticator } from './authenticator.ts';
import type { Connections } from './connections.ts';

/** Stores tokens for the gateway. */
export function serveTokens(term: Term, tokens: Table<Token>): void {
  const resultOf = (outcome: string, token: Token): WriteResult => ({
    outcome,
    resource: Token.encode(token),
    position: tokens.sequenceOf(collection.keyOf(token)),
  });
  const store = (token: Token): Promise<Token> => tokens.update(collection.keyOf(token), (current) => current ?? token);

  term.handle(apiCalls.putToken, async (token) => {
    const { id, role, namespaces, expires, createdBy: caller } = await store(token);
    term.log.info({ token: id, role, namespaces, expires, caller }, 'a token was made');
    return resultOf('created', token);
  });
  term.handle(apiCalls.revokeToken, async ({ id, namespace }) => {
    const token = await tokens.update(tokenSubject(namespace, id), (current) => {
      if (current) return { ...current, revoked: current.revoked || formatTime(term.clock.now()) };
      const name = namespace === '' ? id : `${namespace}/${id}`;
      throw new MusterError('not-found', `there is no token ${name}; "muster token list" shows them`);
    });
    return resultOf('configured', token);
  });
  compact(term, tokens);
}

/** Cuts the connections whose tokens have been revoked or replaced. NATS itself cuts those whose tokens expire. */
export function disconnectOverdue(
  term: Term,
  tokens: Table<Token>,
  authenticator: Authenticator,
  connections: Connections,
): void {
  let changedAt = term.clock.monotonic();
  const queue = new WorkQueue(term, 'revocations', async () => {
    // A connection that was being let in at that moment is not listed yet, nor is one on a server that was cut off.
    const isRecent = term.clock.monotonic() - changedAt < 5 * SECOND;
    for (const connection of (await connections.list()).filter(({ user }) => authenticator.isOverdue(user))) {
      await connections.cut(connection);
      term.log.info({ user: connection.user }, 'cut a connection whose token is no longer good');
    }
    return isRecent ? 5 * SECOND : 5 * MINUTE;
  });
  tokens.changes.on(term.scope, ({ previous, current }) => {
    if (!previous || (previous.hash === current?.hash && previous.revoked === current.revoked)) return;
    changedAt = term.clock.monotonic();
    queue.add('');
  });
  queue.add('');
}
