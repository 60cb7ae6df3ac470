import { messageOf } from '@muster/contracts/core';
import type { Term } from '@muster/platform/election';
import { hostAndPort, WorkQueue, type Scope } from '@muster/platform/runtime';
import type { Access } from '../consul/access.ts';
import { ConsulClient } from '../consul/client.ts';
import type { Export, Exports } from '../exports.ts';
import { Groups } from '../groups.ts';
import type { Problems } from '../problems.ts';

/** So many that agents which hang leave room for the others. */
const AGENTS_AT_ONCE = 1024;

/** What each path that writes to the nodes' agents is given. */
export interface AgentParts {
  readonly term: Term;
  readonly access: Access;
  readonly exports: Exports;
  readonly problems: Problems;
  readonly options: Readonly<{ agentScheme: string; agentPort: number; auditInterval: number; callTimeout: number }>;
}

interface Path<T> {
  readonly name: string;
  /** The part of an export that is this path's business. */
  pick(from: Export): T | undefined;
  /** Puts one agent right. It may return how soon to come back, if that is before the next audit. */
  visit(client: ConsulClient, hostIp: string): Promise<number | undefined>;
}

/** Visits each node's agent when what belongs on it changes, and at every audit. */
export class Agents<T extends Readonly<{ hostIp: string }>> {
  /** By the host's IP, then by the workload's key. */
  readonly wanted = new Groups<T>();
  /** Of hosts' IPs. */
  readonly queue: WorkQueue;
  readonly #open = new Map<string, { client: ConsulClient; scope: Scope }>();

  constructor(
    private readonly parts: AgentParts,
    private readonly path: Path<T>,
  ) {
    this.queue = new WorkQueue(parts.term, path.name, (hostIp) => this.#reconcile(hostIp), AGENTS_AT_ONCE);
    parts.exports.follow(parts.term, ({ key, previous, current }) => {
      const [before, after] = [previous, current].map((each) => each && path.pick(each));
      if (before === after) return;
      if (before) this.wanted.delete(before.hostIp, key);
      if (after) this.wanted.set(after.hostIp, key, after);
      for (const each of [before, after]) if (each) this.queue.add(each.hostIp);
    });
  }

  async #reconcile(hostIp: string): Promise<number | undefined> {
    const { problems, options } = this.parts;
    const isNeeded = (): boolean => this.wanted.of(hostIp).size > 0;
    const soon = await this.path.visit(this.#clientOf(hostIp), hostIp).catch((error: unknown) => {
      for (const key of this.wanted.of(hostIp).keys()) problems.set(key, messageOf(error));
      // A host without pods may be gone for good, and its address someone else's.
      if (isNeeded()) throw error;
      return undefined;
    });
    if (isNeeded()) return Math.min(options.auditInterval, soon ?? Infinity);
    void this.#open.get(hostIp)?.scope.end();
    this.#open.delete(hostIp);
    return undefined;
  }

  #clientOf(hostIp: string): ConsulClient {
    const known = this.#open.get(hostIp);
    if (known) return known.client;
    const { term, access, options } = this.parts;
    const origin = `${options.agentScheme}://${hostAndPort(hostIp, options.agentPort)}`;
    const scope = term.scope.child();
    // CONSUL_TLS_SERVER_NAME is the name of whoever answers at CONSUL_HTTP_ADDR.
    const tls = { ...access.tls, servername: undefined };
    const client = new ConsulClient(term, { origin, headers: access.headers, tls }, options.callTimeout, scope);
    this.#open.set(hostIp, { client, scope });
    return client;
  }
}
