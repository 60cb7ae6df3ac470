import { Bus, type BusOptions } from '@muster/bus';
import { Claim, type CheckResult } from '@muster/contracts';
import { Reporter } from '@muster/reporter';
import { Host, type Lifetime } from '@muster/runtime';
import pLimit from 'p-limit';
import type { Subscriber } from './subscriber.ts';

export const WORKLOADS_PER_AGENT = 10;
const WORKLOADS_PER_SERVICE = 100;
const HELLOS_IN_FLIGHT = 32;
const CHECK = 'ready';

interface Place {
  readonly service?: string;
  readonly address: string;
  readonly ports: Record<string, number>;
}

export const workloadName = (index: number): string => `w-${index}`;

const claimFor = (index: number, role: string, place?: Place): Claim => {
  const service = `s-${Math.floor(index / WORKLOADS_PER_SERVICE)}`;
  const timing = { periodSeconds: 10, timeoutSeconds: 1, successThreshold: 1, failureThreshold: 1 };
  const checks = [{ name: CHECK, role, dialect: 'kubelet', ttl: '24h', ...timing }];
  const spec = { service, address: `198.51.100.${(index % 250) + 1}`, ports: { http: 8080 }, checks, ...place };
  return Claim.create({ name: workloadName(index), labels: { app: service }, actions: ['restart'], spec });
};

/** Agents that speak the real protocol, each on a connection of its own, with results that the benchmark sets. */
export class Agents {
  /** The agents that have had an answer to a hello. */
  readonly welcomed = new Set<number>();
  readonly #reporters: Reporter[] = [];
  readonly #failing = new Set<string>();

  /** Returns once the subscriber has seen every workload healthy. Each has one check, in this role. */
  static async start(
    lifetime: Lifetime,
    {
      natsUrl,
      subscriber,
      workloads,
      role = 'readiness',
      placeOf,
      secretsOf,
    }: {
      natsUrl: string;
      subscriber: Subscriber;
      workloads: number;
      role?: string;
      placeOf?: (index: number) => Place;
      secretsOf?: (user: string) => Pick<BusOptions, 'ca' | 'token' | 'login'>;
    },
  ): Promise<Agents> {
    const agents = new Agents();
    const host = new Host('error');
    lifetime.defer(() => host.lifetime.end());
    const context = host.context('bench');
    const join = async (agent: number): Promise<void> => {
      const first = agent * WORKLOADS_PER_AGENT;
      const claims = Array.from({ length: Math.min(WORKLOADS_PER_AGENT, workloads - first) }, (_, i) =>
        claimFor(first + i, role, placeOf?.(first + i)),
      );
      const identity = { namespace: 'default', name: `vm-${agent}` };
      const bus = new Bus(context, { url: natsUrl, identity, ...secretsOf?.(`default/${identity.name}`) });
      agents.#reporters[agent] = new Reporter(
        bus,
        { claims, serviceAccount: '', version: 'bench' },
        {
          assign: () => void agents.welcomed.add(agent),
          resultsOf: (workload) => [agents.#resultOf(workload)],
          runChecks: () => Promise.resolve([]),
          setTtlCheck: () => undefined,
          dismissed: () => undefined,
        },
      );
      await Promise.all(claims.map(({ name }) => subscriber.sees(name, 'healthy')));
    };
    await pLimit(HELLOS_IN_FLIGHT).map(Array(Math.ceil(workloads / WORKLOADS_PER_AGENT)).keys(), join);
    return agents;
  }

  /** Turns a workload's check from passing to failing or back, and returns whether it now fails. */
  flip(index: number): boolean {
    const workload = workloadName(index);
    if (!this.#failing.delete(workload)) this.#failing.add(workload);
    this.#reporters[Math.floor(index / WORKLOADS_PER_AGENT)]?.report(workload, this.#resultOf(workload));
    return this.#failing.has(workload);
  }

  #resultOf(workload: string): CheckResult {
    return this.#failing.has(workload)
      ? { name: CHECK, status: 'failing', message: 'HTTP 503' }
      : { name: CHECK, status: 'passing', message: 'HTTP 200' };
  }
}
