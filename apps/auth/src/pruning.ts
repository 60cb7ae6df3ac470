import { kinds, namesIn, tokenSubject, type Agent, type Token } from '@muster/contracts';
import { MINUTE } from '@muster/contracts/core';
import type { Term } from '@muster/platform/election';
import { WorkQueue, type SecondaryIndex } from '@muster/platform/runtime';
import type { Table } from '@muster/platform/store';
import { evaluateRetention } from './retention.ts';

export interface PruningView {
  readonly tokens: Table<Token>;
  /** Credentials, by the id of the token that they came from. */
  readonly byJoinToken: SecondaryIndex<Token>;
  readonly agents: Table<Agent>;
}

/** Keeps a fleet of short-lived hosts from growing the store for ever. */
export function pruneTokens(term: Term, { tokens, byJoinToken, agents }: PruningView, keepMs: number): void {
  const isInUse = ({ namespace, id }: Token): boolean =>
    namespace === '' ? byJoinToken.keys(id).size > 0 : agents.get(kinds.Agent.key(namespace, id)) !== undefined;

  const queue = new WorkQueue(term, 'pruning', async (key) => {
    let wakeAt = Infinity;
    await tokens.update(key, (token) => {
      if (!token) return undefined;
      const joinToken = token.joinedWith === '' ? undefined : tokens.get(tokenSubject('', token.joinedWith));
      const verdict = evaluateRetention({ token, joinToken, isInUse: isInUse(token), keepMs, now: term.clock.now() });
      ({ wakeAt } = verdict);
      return verdict.token;
    });
    return Number.isFinite(wakeAt) ? wakeAt - term.clock.now() : undefined;
  });

  tokens.changes.on(term.scope, ({ key, previous, current }) => {
    // An agent that has just joined is about to say hello, and waiting for that saves two writes.
    queue.addSoon(key, Math.min(MINUTE, keepMs));
    if (previous?.joinedWith) queue.add(tokenSubject('', previous.joinedWith));
    if (current?.namespace === '') for (const credential of [...byJoinToken.keys(current.id)]) queue.add(credential);
  });
  agents.changes.on(term.scope, ({ key, previous, current }) => {
    const { namespace, name } = namesIn(key);
    if (!previous || !current) queue.add(tokenSubject(namespace, name));
  });
  for (const key of tokens.keys()) queue.add(key);
}
