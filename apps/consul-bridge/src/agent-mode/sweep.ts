import { isIP } from 'node:net';
import { MINUTE } from '@muster/contracts/core';
import { WorkQueue } from '@muster/platform/runtime';
import type { Bridge } from '../bridge.ts';
import { pauseAfterAudit, SERVICES_PROBE } from '../catalog/cache.ts';
import { heldOf, type HealthEntry, type Service } from '../catalog/entries.ts';
import { isOwn, originOf } from '../catalog/marks.ts';
import type { Orphans } from '../catalog/orphans.ts';
import { deregister } from '../catalog/writer.ts';

/** The bridge's own, and no pod's. An agent may have several addresses, but a pod never moves, so its uid tells. */
export function isStray({ settings, exports }: Bridge, service: Service): boolean {
  if (!isOwn(service, settings.cluster)) return false;
  const { instances = [] } = exports.get(originOf(service)?.key ?? '')?.agentPod ?? {};
  return !instances.some(
    ({ service: { ID, Meta } }) => ID === service.ID && Meta['pod-uid'] === service.Meta['pod-uid'],
  );
}

/** Finds the bridge's instances on agents that no pod leads to any more. Every agent copies its own to the catalog. */
export class Sweep {
  /** The catalog's index when it last had no stray. */
  #cleanAt: string | undefined;

  constructor(
    private readonly bridge: Bridge,
    private readonly orphans: Orphans,
    private readonly agents: WorkQueue,
  ) {
    new WorkQueue(bridge.term, 'consul-sweep', () => this.#run()).add('catalog');
  }

  /** For when an instance may have become a stray while the catalog stayed the same. */
  request(): void {
    this.#cleanAt = undefined;
  }

  async #run(): Promise<number | undefined> {
    const { term, servers, settings } = this.bridge;
    const start = term.clock.monotonic();
    const index = await servers.indexOf(SERVICES_PROBE);
    if (index === this.#cleanAt) return settings.auditInterval;
    this.#cleanAt = index;
    let isClean = false;
    try {
      isClean = await this.#search();
    } finally {
      if (!isClean) this.request();
    }
    // Outside agent mode it ends once nothing is left of an earlier run in that mode.
    if (isClean && settings.managedPods !== 'agent') return undefined;
    return pauseAfterAudit(term.clock.monotonic() - start, settings.auditInterval);
  }

  /** Whether it found no stray. */
  async #search(): Promise<boolean> {
    const { servers, settings } = this.bridge;
    const filter = `Service.Meta["muster-cluster"] == "${settings.cluster}" and "synthetic-node" not in Service.Meta`;
    let isClean = true;
    for (const name of Object.keys(await servers.get<object>('catalog/services', MINUTE))) {
      const path = `health/service/${encodeURIComponent(name)}?filter=${encodeURIComponent(filter)}`;
      const entries = await servers.get<HealthEntry[]>(path, MINUTE);
      if ((await Promise.all(entries.map((entry) => this.#clear(entry)))).includes(false)) isClean = false;
    }
    return isClean;
  }

  /** Whether there was nothing to do. */
  async #clear({ Node, Service, Checks }: HealthEntry): Promise<boolean> {
    const { servers, settings, exports } = this.bridge;
    const { service } = heldOf(Service, []);
    const gossip = Checks.find(({ CheckID }) => CheckID === 'serfHealth');
    const listed = Node.Meta?.['host-ip'] ?? Node.Address;
    // Outside agent mode it clears only the agents of pods that it has moved to the catalog.
    const hostIp =
      settings.managedPods === 'agent' ? listed : (exports.get(originOf(service)?.key ?? '')?.hostIp ?? '');
    if (!gossip || isIP(hostIp) === 0 || !isStray(this.bridge, service)) return true;
    if (gossip.Status === 'passing') this.agents.add(hostIp);
    // Consul keeps what a dead agent had for days. One that returns lists it again, and is visited then.
    else if (this.orphans.mayRemove(hostIp, service)) await deregister(servers, Node.Node, service.ID);
    return false;
  }
}
