import type { Claim } from '@muster/contracts';
import { Bus, type BusOptions } from '@muster/platform/nats';
import { Host, type Context, type Scope } from '@muster/platform/runtime';
import { connect, type ConnectionOptions, type NatsConnection } from '@nats-io/transport-node';
import { SCRIPTED_CHECK, ScriptedChecks } from '../scripted-checks.ts';
import { claimFor, hostName, workloadName, workloadsOn } from './layout.ts';
import { registerFleet, type Side } from './load.ts';
import type { Subscriber } from './subscriber.ts';

interface Place {
  readonly service?: string;
  readonly address: string;
  readonly ports: Record<string, number>;
}

export interface AgentsOptions {
  readonly natsUrl: string;
  readonly subscriber: Subscriber;
  readonly workloads: number;
  /** That of each workload's one check. */
  readonly role?: string;
  /** How many connections the agents share. Without it each has its own. */
  readonly connections?: number;
  readonly placeOf?: (index: number) => Place;
  readonly secretsOf?: (user: string) => Pick<BusOptions, 'ca' | 'token' | 'login'>;
}

/** The fleet as agents that run the agent's own session code, one for each host. */
export class AgentFleet implements Side {
  /** The agents that have had an answer to a hello. */
  readonly welcomed = new Set<number>();
  readonly #checks = new ScriptedChecks();
  readonly #context: Context;
  readonly #shared: Promise<NatsConnection>[] = [];

  constructor(
    scope: Scope,
    private readonly options: AgentsOptions,
  ) {
    const host = new Host('error');
    scope.defer(() => host.scope.end());
    this.#context = host.context('bench');
  }

  /** Returns once the subscriber has seen every workload healthy. */
  static async start(scope: Scope, options: AgentsOptions): Promise<AgentFleet> {
    const agents = new AgentFleet(scope, options);
    await registerFleet(agents, options.workloads);
    return agents;
  }

  async register(host: number): Promise<void> {
    const { natsUrl: url, subscriber, workloads, connections, secretsOf } = this.options;
    const claims = workloadsOn(host, workloads).map((index) => this.#claimFor(index));
    const identity = { namespace: 'default', name: hostName(host) };
    const share = (options: ConnectionOptions): Promise<NatsConnection> =>
      (this.#shared[host % (connections ?? Infinity)] ??= connect(options));
    const secrets = secretsOf?.(`default/${identity.name}`);
    const bus = new Bus(this.#context, { url, identity, ...secrets }, connections === undefined ? connect : share);
    this.#checks.addAgent(bus, claims, () => void this.welcomed.add(host));
    await Promise.all(claims.map(({ name }) => subscriber.next(name, 'healthy')));
  }

  async change(workloads: readonly number[]): Promise<void> {
    const { subscriber } = this.options;
    await Promise.all(
      workloads.map((index) => subscriber.next(workloadName(index), this.flip(index) ? 'unready' : 'healthy')),
    );
  }

  /** Turns a workload's check from passing to failing or back, and returns whether it now fails. */
  flip(index: number): boolean {
    return this.#checks.flip(workloadName(index));
  }

  #claimFor(index: number): Claim {
    const { role = SCRIPTED_CHECK.role, placeOf } = this.options;
    return claimFor(index, { checks: [{ ...SCRIPTED_CHECK, role }], ...placeOf?.(index) });
  }
}
