import { streams } from '@muster/contracts';
import type { Scope } from '@muster/platform/runtime';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { waitFor } from './benchmark.ts';
import { GatewaySubscriber } from './gateway-subscriber.ts';
import { workloadsOn } from './layout.ts';
import { LeanFleet } from './lean-fleet.ts';
import type { Side } from './load.ts';
import { isBusy, startService, type RunningService } from './processes.ts';
import { Sightings } from './sightings.ts';

const CORE = ['health-aggregation', 'registration', 'membership', 'remediation', 'gateway'];
const FOR_ALL = '--consul-port 0 --xds-port 0 --dns-port 0 --http-port 0 --graceful-shutdown-delay 0'.split(' ');

type Options = Readonly<{ natsUrl: string; workloads: number; connections: number; isOneProcess?: boolean }>;

/** Muster's side of a load: the core services and the gateway, a fleet of agents, and a subscriber to the gateway. */
export class Deployment implements Side {
  readonly fleet: LeanFleet;
  services: RunningService[] = [];
  subscriber: GatewaySubscriber | undefined;
  readonly #sightings: Sightings;
  #lastStored: (() => Promise<number>) | undefined;
  #running: Scope | undefined;

  private constructor(
    private readonly scope: Scope,
    private readonly options: Options,
  ) {
    this.fleet = new LeanFleet(scope, options);
    this.#sightings = new Sightings(this.fleet.failing);
  }

  static async start(scope: Scope, options: Options): Promise<Deployment> {
    const deployment = new Deployment(scope, options);
    await deployment.startServices();
    await deployment.subscribe();
    return deployment;
  }

  service(name: string): RunningService {
    const found = this.services.find((service) => service.name === name);
    if (!found) throw new Error(`${name} is not running`);
    return found;
  }

  /** All at once. Settles when all are ready. */
  async startServices(): Promise<void> {
    const scope = (this.#running = this.scope.child());
    const { natsUrl, isOneProcess } = this.options;
    this.services = isOneProcess
      ? [{ ...(await startService(scope, 'all', natsUrl, ...FOR_ALL)), name: 'gateway' }]
      : await Promise.all(CORE.map((name) => startService(scope, name, natsUrl)));
  }

  async subscribe(): Promise<void> {
    const scope = this.#running ?? this.scope;
    const connection = await connect({ servers: this.options.natsUrl.split(',') });
    scope.defer(() => connection.close());
    const manager = await jetstreamManager(connection);
    this.#lastStored = async () => (await manager.streams.info(streams.health.name)).state.last_seq;
    this.subscriber = await GatewaySubscriber.start(scope, this.service('gateway').url, this.#sightings);
  }

  async killServices(): Promise<void> {
    for (const { pid } of this.services) process.kill(pid, 'SIGKILL');
    await this.#running?.end();
  }

  async register(host: number): Promise<void> {
    this.fleet.start(host);
    await this.#sightings.of(workloadsOn(host, this.options.workloads));
  }

  change(workloads: readonly number[]): Promise<void> {
    this.fleet.flip(workloads);
    return this.#sightings.of(workloads);
  }

  async settle(): Promise<void> {
    const seen = this.subscriber?.sequence ?? 0;
    await waitFor(streams.health.name, async () => ((await this.#lastStored?.()) ?? 0) >= seen);
  }

  async whenAtRest(): Promise<void> {
    const leaders = this.services.filter(({ name }) => name !== 'gateway');
    const isAtRest = async (): Promise<boolean> =>
      this.fleet.isAtRest && !(await Promise.all(leaders.map(isBusy))).includes(true);
    await waitFor('the services to rest', isAtRest, { pauseMs: 250 });
  }

  /** The indexes of the workloads that the gateway lists as failing. */
  async listFailing(): Promise<number[]> {
    const response = await fetch(`${this.service('gateway').url}/v1/health?state=unready`);
    const { items } = (await response.json()) as { items: { workload: string }[] };
    return items.map(({ workload }) => Number(workload.slice('w-'.length)));
  }
}
