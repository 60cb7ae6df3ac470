import { messageOf, SECOND } from '@muster/contracts/core';
import { hostAndPort, WorkQueue } from '@muster/platform/runtime';
import type { Bridge } from '../bridge.ts';
import { ConsulClient, ConsulRefusal } from '../consul/client.ts';
import type { Export } from '../exports.ts';
import { Groups } from '../groups.ts';

/** So many that agents which hang leave room for the others. */
const AGENTS_AT_ONCE = 1024;
const RETRY_MS = SECOND;

interface Path<T> {
  readonly name: string;
  /** The part of an export that is this path's business. */
  pick(from: Export): T | undefined;
  /** Puts one agent right. False if it should be visited again soon, without waiting for the next audit. */
  visit(client: ConsulClient, hostIp: string): Promise<boolean>;
}

/** Why a call about `what` to a node's agent has failed. */
export const agentProblem = (error: unknown, hostIp: string, what: string): string =>
  error instanceof ConsulRefusal ? `the agent at ${hostIp} refused ${what}: ${error.reason}` : messageOf(error);

/** Visits each node's agent when what belongs on it changes, and at every audit. */
export class Agents<T extends Readonly<{ hostIp: string }>> {
  /** By the host's IP, then by the workload's key. */
  readonly wanted = new Groups<T>(({ hostIp }) => hostIp);
  /** Of hosts' IPs. */
  readonly queue: WorkQueue;
  readonly #clients = new Map<string, ConsulClient>();
  /** The addresses without pods that have been logged. */
  readonly #refused = new Set<string>();

  constructor(
    private readonly bridge: Bridge,
    private readonly path: Path<T>,
  ) {
    this.queue = new WorkQueue(bridge.term, path.name, (hostIp) => this.#reconcile(hostIp), AGENTS_AT_ONCE);
    bridge.exports.follow(bridge.term, ({ key, previous, current }) => {
      const hosts = this.wanted.replace(key, previous && path.pick(previous), current && path.pick(current));
      for (const hostIp of hosts) this.queue.add(hostIp);
    });
  }

  async #reconcile(hostIp: string): Promise<number | undefined> {
    const { problems, settings } = this.bridge;
    if (!this.bridge.agentAddresses.allows(hostIp)) return this.#refuse(hostIp);
    const isNeeded = (): boolean => this.wanted.of(hostIp).size > 0;
    const client = this.#clients.get(hostIp) ?? this.#connect(hostIp);
    this.#clients.set(hostIp, client);
    const isSettled = await this.path.visit(client, hostIp).catch((error: unknown) => {
      for (const key of this.wanted.of(hostIp).keys()) problems.set(key, messageOf(error));
      // A host without pods may be gone for good, and its address someone else's.
      if (isNeeded()) throw error;
      return true;
    });
    if (isNeeded()) return Math.min(settings.auditInterval, isSettled ? Infinity : RETRY_MS);
    void client.scope.end();
    this.#clients.delete(hostIp);
    return undefined;
  }

  #refuse(hostIp: string): undefined {
    const { problems, term } = this.bridge;
    const reason = `the token may not be sent to ${hostIp}; if an agent of yours is there, add it to --agent-networks`;
    const keys = [...this.wanted.of(hostIp).keys()];
    for (const key of keys) problems.set(key, reason);
    if (keys.length > 0 || this.#refused.has(hostIp)) return;
    this.#refused.add(hostIp);
    term.log.warn({ reason }, "an instance with the bridge's marks stays on an agent that it may not call");
  }

  #connect(hostIp: string): ConsulClient {
    const { term, access, settings } = this.bridge;
    const agentScheme = settings.agentScheme ?? (access.origin.startsWith('https:') ? 'https' : 'http');
    const { agentPort = agentScheme === 'https' ? 8501 : 8500 } = settings;
    const origin = `${agentScheme}://${hostAndPort(hostIp, agentPort)}`;
    // CONSUL_TLS_SERVER_NAME is the name of whoever answers at CONSUL_HTTP_ADDR.
    const tls = { ...access.tls, servername: undefined };
    return new ConsulClient(term, { origin, headers: access.headers, tls }, settings.callTimeout, term.scope.child());
  }
}
