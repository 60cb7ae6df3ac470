import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { kinds } from '@muster/contracts';
import type { TetheredProcess } from '@muster/platform/process';
import type { Scope } from '@muster/platform/runtime';
import { Client } from '@muster/sdk/client';
import { reservePort } from '@muster/testing/lab';
import { Muster, type HealthEvent } from '../../../libs/sdk/src/index.ts';
import { waitFor } from '../benchmark.ts';
import {
  MUSTER_BIN,
  scratchDir,
  startNats,
  startService,
  type RunningNats,
  type RunningService,
} from '../processes.ts';
import { HUB, NetworkHost } from './network.ts';

const SERVICES = ['registration', 'health-aggregation', 'membership', 'remediation'];
const BACKEND = "require('node:http').createServer((_, response) => response.end()).listen(8080)";

export interface RigHost {
  readonly network: NetworkHost;
  /** Its agent's, and its one workload's. */
  readonly name: string;
  /** Two hosts share each. */
  readonly service: string;
  readonly agent: TetheredProcess;
}

/** Hosts in network namespaces, each with a server and a real agent on default settings, and a control plane on their bridge. */
export class Rig {
  readonly hosts: RigHost[] = [];
  /** By workload: its latest event, and when a subscriber to the gateway had that. */
  readonly latest = new Map<string, { event: HealthEvent; at: number }>();
  services: RunningService[] = [];
  readonly client: Client;

  private constructor(
    private readonly scope: Scope,
    readonly nats: RunningNats,
    gatewayUrl: string,
    readonly routerPort: number,
  ) {
    this.client = new Client({ url: gatewayUrl });
    void this.#subscribe(new Muster({ url: gatewayUrl }));
  }

  /** The process must be in a network of its own. */
  static async start(scope: Scope, hosts: number): Promise<Rig> {
    const [nats, routerPort] = await Promise.all([startNats(scope, 'always', HUB), reservePort()]);
    const routerFlags = [
      '--http-port',
      String(routerPort),
      '--graceful-shutdown-delay',
      '0s',
      '--max-shutdown-timeout',
      '0s',
    ];
    const rig = new Rig(scope, nats, (await startService(scope, 'gateway', nats.url)).url, routerPort);
    await rig.startServices();
    await startService(scope, 'router', nats.url, ...routerFlags);
    for (let number = 0; number < hosts; number++) await rig.#addHost(number);
    await rig.whenWell();
    return rig;
  }

  async startServices(): Promise<void> {
    this.services = await Promise.all(SERVICES.map((name) => this.startService(name)));
  }

  startService(name: string): Promise<RunningService> {
    return startService(this.scope, name, this.nats.url);
  }

  stateOf({ name }: RigHost): string | undefined {
    return this.latest.get(name)?.event.state;
  }

  /** Every host is healthy, and watched by others. */
  async whenWell(): Promise<void> {
    await waitFor('every host to be healthy', () => this.hosts.every((host) => this.stateOf(host) === 'healthy'));
    const countWatched = async (): Promise<number> =>
      (await this.client.list(kinds.Agent)).filter(({ status }) => status.detection === 'peers').length;
    await waitFor('every host to be watched', async () => (await countWatched()) >= this.hosts.length, {
      pauseMs: 250,
    });
  }

  async #addHost(number: number): Promise<void> {
    const network = await NetworkHost.start(this.scope, number);
    const { name, address } = network;
    const service = `s-${number >> 1}`;
    const folder = await scratchDir(this.scope);
    const checks = [{ name: 'up', tcpSocket: { port: 'http' }, periodSeconds: 2, timeoutSeconds: 2 }];
    const workloads = [{ name, service, address, ports: { http: 8080 }, checks }];
    writeFileSync(join(folder, 'agent.yaml'), JSON.stringify({ name, nats: { url: this.nats.url }, workloads }));
    network.spawn([process.execPath, '--eval', BACKEND]);
    const flags = ['--config', join(folder, 'agent.yaml'), '--data-dir', join(folder, 'data'), '--log-level', 'error'];
    const agent = network.spawn([process.execPath, MUSTER_BIN, 'agent', ...flags], {
      onLine: (line) => console.error(line),
    });
    this.hosts.push({ network, name, service, agent });
  }

  async #subscribe(muster: Muster): Promise<void> {
    for await (const update of muster.watch({ signal: this.scope.signal })) {
      if (update.type === 'snapshot' || update.type === 'change')
        this.latest.set(update.event.workload, { event: update.event, at: performance.now() });
    }
  }
}
