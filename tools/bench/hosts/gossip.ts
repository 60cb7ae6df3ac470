import { join } from 'node:path';
import type { TetheredProcess } from '@muster/platform/process';
import type { Scope } from '@muster/platform/runtime';
import { programPath, startConsul, type Consul } from '@muster/testing/lab';
import { waitFor } from '../benchmark.ts';
import { scratchDir } from '../processes.ts';
import { HUB } from './network.ts';
import type { RigHost } from './rig.ts';

/** A Consul agent on each host, on default settings, and a subscriber to their server. */
export class Gossip {
  /** By host. */
  readonly agents = new Map<string, TetheredProcess>();
  /** By host: since when it has been critical. */
  readonly critical = new Map<string, number>();
  /** How often any has turned so. */
  alarms = 0;

  private constructor(readonly server: Consul) {}

  static async start(scope: Scope, hosts: readonly RigHost[]): Promise<Gossip> {
    const config = { bind_addr: HUB, ports: { serf_lan: 8301, server: 8300 } };
    const gossip = new Gossip(await startConsul(scope, { config }));
    for (const { name, network } of hosts) {
      const own = ['-node', name, '-bind', network.address, '-data-dir', join(await scratchDir(scope), 'data')];
      const flags = ['-retry-join', HUB, '-hcl', 'disable_update_check = true'];
      gossip.agents.set(name, network.spawn([programPath('consul'), 'agent', ...own, ...flags]));
    }
    const countPassing = async (): Promise<number> =>
      (await gossip.server.call<unknown[]>('GET', 'health/state/passing')).length;
    await waitFor("Consul's agents", async () => (await countPassing()) > hosts.length, { pauseMs: 250 });
    void gossip.#subscribe(scope);
    return gossip;
  }

  whenWell(): Promise<void> {
    return waitFor('every node to be passing', () => this.critical.size === 0);
  }

  async #subscribe(scope: Scope): Promise<void> {
    for (let index = '0'; !scope.isOver();) {
      try {
        const response = await fetch(`${this.server.url}/v1/health/state/critical?index=${index}`, {
          signal: scope.signal,
        });
        this.#take(((await response.json()) as { Node: string }[]).map(({ Node }) => Node));
        index = response.headers.get('x-consul-index') ?? '0';
      } catch {
        // Its server is down.
        await scope.sleep(100);
      }
    }
  }

  #take(nodes: readonly string[]): void {
    for (const node of this.critical.keys()) if (!nodes.includes(node)) this.critical.delete(node);
    for (const node of nodes.filter((each) => !this.critical.has(each))) {
      this.critical.set(node, performance.now());
      this.alarms++;
    }
  }
}
