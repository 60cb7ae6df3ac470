import { isIP } from 'node:net';
import { MINUTE } from '@muster/contracts/core';
import type { Term } from '@muster/platform/election';
import { WorkQueue } from '@muster/platform/runtime';
import { pauseAfterAudit, SERVICES_PROBE } from '../catalog/cache.ts';
import { heldOf, type HealthEntry, type Service } from '../catalog/entries.ts';
import type { ConsulClient } from '../consul/client.ts';

interface Rules {
  readonly cluster: string;
  readonly auditInterval: number;
  /** If not, it ends once nothing is left of an earlier run in agent mode. */
  readonly isLasting: boolean;
  /** Whether it is the bridge's own, and no pod's. */
  isStray(service: Service): boolean;
  /** Where its agent may be called, given the address that the catalog has for that. */
  hostOf(service: Service, listed: string): string | undefined;
  mayRemove(hostIp: string, service: Service): boolean;
  visit(hostIp: string): void;
}

/** Finds the bridge's instances on agents that no pod leads to any more. Every agent copies its own to the catalog. */
export class Sweep {
  /** The catalog's index when it last had no stray. */
  #cleanAt: string | undefined;

  constructor(
    term: Term,
    private readonly client: ConsulClient,
    private readonly rules: Rules,
  ) {
    new WorkQueue(term, 'consul-sweep', () => this.#run()).add('catalog');
  }

  /** For when an instance may have become a stray while the catalog stayed the same. */
  request(): void {
    this.#cleanAt = undefined;
  }

  async #run(): Promise<number | undefined> {
    const { isLasting, auditInterval } = this.rules;
    const start = performance.now();
    const index = await this.client.indexOf(SERVICES_PROBE);
    if (index === this.#cleanAt) return auditInterval;
    this.#cleanAt = index;
    let isClean = false;
    try {
      isClean = await this.#search();
    } finally {
      if (!isClean) this.request();
    }
    return isClean && !isLasting ? undefined : pauseAfterAudit(start, auditInterval);
  }

  /** Whether it found no stray. */
  async #search(): Promise<boolean> {
    const { client, rules } = this;
    const filter = `Service.Meta["muster-cluster"] == "${rules.cluster}" and "synthetic-node" not in Service.Meta`;
    const outcomes: boolean[] = [];
    for (const name of Object.keys(await client.get<object>('catalog/services', MINUTE))) {
      const path = `health/service/${encodeURIComponent(name)}?filter=${encodeURIComponent(filter)}`;
      const entries = await client.get<HealthEntry[]>(path, MINUTE);
      outcomes.push(...(await Promise.all(entries.map((entry) => this.#clear(entry)))));
    }
    return !outcomes.includes(false);
  }

  /** Whether there was nothing to do. */
  async #clear({ Node, Service, Checks }: HealthEntry): Promise<boolean> {
    const { service } = heldOf(Service, []);
    const gossip = Checks.find(({ CheckID }) => CheckID === 'serfHealth');
    // The token goes to this address, so it is the node's own word, and nothing that a service can say.
    const hostIp = this.rules.hostOf(service, Node.Meta?.['host-ip'] ?? Node.Address) ?? '';
    if (!gossip || isIP(hostIp) === 0 || !this.rules.isStray(service)) return true;
    if (gossip.Status === 'passing') this.rules.visit(hostIp);
    // Consul keeps what a dead agent had for days. One that returns lists it again, and is visited then.
    else if (this.rules.mayRemove(hostIp, service))
      await this.client.put('catalog/deregister', { Node: Node.Node, ServiceID: service.ID });
    return false;
  }
}
