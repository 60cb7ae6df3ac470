import type { BlockList } from 'node:net';
import type { Workload } from '@muster/contracts';
import { podFactsOf } from '@muster/domain/model';
import { isInNetworks } from '@muster/platform/runtime';
import type { Access } from '../consul/access.ts';
import { isFromKubernetes } from './agent-check.ts';

/**
 * Where an agent may be called, which gives it the token. Whoever may register one node can put any address in Consul's
 * catalog, so that never counts. It follows the table of workloads.
 */
export class AgentAddresses {
  /** A host stays when its last pod goes, since that is when its agent must be cleared. */
  readonly #hosts = new Set<string>();
  readonly #own: string;

  constructor(
    private readonly networks: BlockList | undefined,
    { origin }: Pick<Access, 'origin'>,
  ) {
    this.#own = new URL(origin).hostname.replace(/^\[|\]$/g, '');
  }

  allows(address: string): boolean {
    return this.networks ? isInNetworks(this.networks, address) : this.#hosts.has(address) || address === this.#own;
  }

  move(_key: string, _previous: Workload | undefined, current: Workload | undefined): void {
    const pod = current && isFromKubernetes(current) ? podFactsOf(current) : undefined;
    if (pod) this.#hosts.add(pod.hostIp);
  }

  clear(): void {
    this.#hosts.clear();
  }
}
