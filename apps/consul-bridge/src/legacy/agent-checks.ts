import { isIPv6 } from 'node:net';
import type { Term } from '@muster/bus';
import { messageOf, SECOND } from '@muster/model';
import { WorkQueue, type Lifetime } from '@muster/runtime';
import type { Access } from '../consul/access.ts';
import { ConsulClient, ConsulRefusal } from '../consul/client.ts';
import type { Exports } from '../exports.ts';
import { Groups } from '../groups.ts';
import type { Problems } from '../problems.ts';
import { CHECK_NOTES, type Verdict } from '../verdict.ts';
import type { AgentCheck } from './agent-check.ts';

/** So many that agents which hang leave room for the others. */
const AGENTS_AT_ONCE = 1024;
/** Until its sidecar has registered the service, the agent refuses the check, and the service counts as passing. */
const RETRY_MS = SECOND;

interface Options {
  readonly agentScheme: string;
  readonly agentPort: number;
  readonly auditInterval: number;
}

/** The legacy path: keeps each legacy pod's check on the agent of its node. It registers and removes no service. */
export class AgentChecks {
  readonly #wanted = new Groups<AgentCheck>();
  readonly #agents = new Map<string, { client: ConsulClient; lifetime: Lifetime }>();

  constructor(
    private readonly term: Term,
    private readonly access: Access,
    exports: Exports,
    private readonly problems: Problems,
    private readonly options: Options,
  ) {
    const queue = new WorkQueue(term, 'consul-agents', (hostIp) => this.#reconcile(hostIp), AGENTS_AT_ONCE);
    exports.follow(term, ({ key, previous, current }) => {
      const [before, after] = [previous?.agentCheck, current?.agentCheck];
      if (before === after) return;
      if (before) this.#wanted.delete(before.hostIp, key);
      if (after) this.#wanted.set(after.hostIp, key, after);
      for (const check of [before, after]) if (check) queue.add(check.hostIp);
    });
  }

  async #reconcile(hostIp: string): Promise<number | undefined> {
    if (this.#wanted.of(hostIp).size === 0) {
      void this.#agents.get(hostIp)?.lifetime.end();
      this.#agents.delete(hostIp);
      return undefined;
    }
    const client = this.#clientOf(hostIp);
    const present = await client.get<Record<string, Verdict>>('agent/checks').catch((error: unknown) => {
      for (const key of this.#wanted.of(hostIp).keys()) this.problems.set(key, messageOf(error));
      throw error;
    });
    const troubles = await Promise.all(
      [...this.#wanted.of(hostIp)].map(async ([key, check]) => {
        const trouble = await keep(client, check, present[check.id]).catch((error: unknown) =>
          error instanceof ConsulRefusal
            ? `the agent at ${hostIp} refused the check of this legacy pod: ${error.reason}`
            : messageOf(error),
        );
        this.problems.set(key, trouble);
        return trouble;
      }),
    );
    return Math.min(this.options.auditInterval, troubles.some(Boolean) ? RETRY_MS : Infinity);
  }

  #clientOf(hostIp: string): ConsulClient {
    const known = this.#agents.get(hostIp);
    if (known) return known.client;
    const { agentScheme, agentPort } = this.options;
    const { headers, tls } = this.access;
    const origin = `${agentScheme}://${isIPv6(hostIp) ? `[${hostIp}]` : hostIp}:${agentPort}`;
    const lifetime = this.term.lifetime.child();
    // CONSUL_TLS_SERVER_NAME is the name of whoever answers at CONSUL_HTTP_ADDR.
    const client = new ConsulClient(this.term, { origin, headers, tls: { ...tls, servername: undefined } }, lifetime);
    this.#agents.set(hostIp, { client, lifetime });
    return client;
  }
}

async function keep(client: ConsulClient, check: AgentCheck, present: Verdict | undefined): Promise<undefined> {
  const { id, serviceId, verdict } = check;
  if (!present) {
    await client.put('agent/check/register', {
      ID: id,
      Name: 'Kubernetes Health Check',
      Notes: CHECK_NOTES,
      ServiceID: serviceId,
      TTL: '100000h',
      Status: verdict.Status,
      SuccessBeforePassing: 1,
      FailuresBeforeCritical: 1,
    });
  }
  // Registering cannot set the output.
  if (present?.Status !== verdict.Status || present.Output === '') {
    await client.put(`agent/check/update/${encodeURIComponent(id)}`, verdict);
  }
  return undefined;
}
