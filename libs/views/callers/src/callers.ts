import { tokens, tokenSubject, type Token } from '@muster/contracts';
import { MusterError, SECOND } from '@muster/contracts/core';
import { ANYONE, ROLES, type Caller } from '@muster/domain/model';
import { evaluateToken, readToken, refusalOf, TOKEN_HINT, type FindToken } from '@muster/platform/credentials';
import { bearerOf } from '@muster/platform/http';
import type { Scope } from '@muster/platform/runtime';
import type { Store, Table } from '@muster/platform/store';

/** Tells who is calling. A service without credentials takes everyone for an admin. */
export class Callers {
  readonly table: Table<Token>;
  readonly find: FindToken = (id, namespace) => this.table.get(tokenSubject(namespace, id));

  constructor(
    private readonly store: Store,
    readonly needsTokens: boolean,
  ) {
    this.table = store.table(tokens);
  }

  identify(authorization: string | undefined): Caller {
    return this.holderOf(bearerOf(authorization), 'the request has no bearer token; set MUSTER_TOKEN');
  }

  /** `ifMissing` says where a token belongs. */
  holderOf(text: string | undefined, ifMissing: string): Caller {
    if (!this.needsTokens) return ANYONE;
    if (text === undefined) throw unauthenticated(ifMissing);
    if (!this.table.watch.loaded) throw new MusterError('unavailable', 'the tokens are still being read; try again');
    const id = readToken(text);
    const now = this.store.bus.context.clock.now();
    const verdict = evaluateToken(text, id === undefined ? undefined : this.find(id, ''), this.find, now);
    if ('refusal' in verdict) throw unauthenticated(`${verdict.refusal}; use another`);
    const { token } = verdict;
    const role = ROLES.find((known) => known === token.role) ?? 'agent';
    const { description, namespaces, meshes, subscriptions, workload, check } = token;
    const checkIn = role === 'check-in' ? { workload, check } : undefined;
    return { name: `token/${token.id}`, description, role, namespaces, meshes, subscriptions, checkIn };
  }

  /** Ends a stream once its caller's token is revoked or has expired. */
  limit(stream: Scope, { name }: Caller): void {
    if (!this.needsTokens) return;
    const review = (): void => {
      const token = this.find(name.slice(name.indexOf('/') + 1), '');
      // While the store is being read anew there is no token to find, and nothing is sent either.
      if (token ? refusalOf(token, this.find, stream.clock.now()) !== undefined : this.table.watch.loaded)
        void stream.end();
    };
    this.table.changes.on(stream, review);
    this.table.watch.changes.on(stream, review);
    stream.every(SECOND, review);
  }
}

const unauthenticated = (reason: string): MusterError =>
  new MusterError('unauthenticated', `${reason} (${TOKEN_HINT})`);
