import { PROBER } from '@muster/contracts';
import { SECOND } from '@muster/contracts/core';
import { Client } from '@muster/sdk/client';
import { Program } from './program.ts';
import type { Stage } from './stage.ts';
import { until } from './until.ts';

/** Every run has these. */
const ESSENTIAL = ['health-aggregation', 'registration', 'membership', 'remediation', 'gateway'];
/** The others are edges. */
const CORE = [...ESSENTIAL, 'incidents'];

interface Options {
  readonly flags?: readonly string[];
  readonly replicas?: number;
  /** A bridge's cluster, or a prober's location. */
  readonly place?: string;
}

/** The replicas of each service. */
export class Services {
  readonly #replicas = new Map<string, Program[]>();

  /** `flagsOf` has more flags for some of them. */
  constructor(
    private readonly stage: Stage,
    private readonly flagsOf: Readonly<Record<string, readonly string[]>> = {},
  ) {}

  get all(): Program[] {
    return [...this.#replicas.values()].flat();
  }

  /** In an order that does not depend on when each was started. */
  names(sort: 'service' | 'edge'): string[] {
    return [...this.#replicas.keys()].filter((name) => CORE.includes(name) === (sort === 'service')).sort();
  }

  of(service: string): Program[] {
    return this.#replicas.get(service) ?? [];
  }

  async startEssential(): Promise<void> {
    await Promise.all([...ESSENTIAL, ...(this.stage.secrets ? ['auth'] : [])].map((service) => this.start(service)));
  }

  /** Gives the first replica, once all are ready. */
  async start(service: string, { flags = [], replicas = 2, place }: Options = {}): Promise<Program> {
    const { secrets, cluster } = this.stage;
    const args = (): string[] => [
      ...['serve', service, ...flags, ...(this.flagsOf[service] ?? [])],
      ...(service === PROBER ? [] : ['--replicas', String(cluster.servers.length)]),
      ...(secrets ? [...secrets.flagsOf(service, place), ...secrets.tlsFlagsOf(service)] : []),
    ];
    const scheme = secrets && ['gateway', 'consul-api'].includes(service) ? 'https' : 'http';
    const all = this.of(service);
    this.#replicas.set(service, all);
    const start = (number: number): Promise<Program> =>
      Program.start(this.stage, [service, place, number].filter(Boolean).join('-'), args, scheme);
    const own = [await start(1)] satisfies [Program];
    while (own.length < replicas) own.push(await start(own.length + 1));
    all.push(...own);
    all.sort((a, b) => a.name.localeCompare(b.name));
    for (const replica of own) await replica.whenReady();
    return own[0];
  }

  /** One for each gateway. */
  clients(timeoutMs: number, token = this.stage.secrets?.adminToken): Client[] {
    return this.of('gateway').map(({ url }) => new Client({ url, timeoutMs, token, ca: this.stage.secrets?.ca }));
  }

  /** Undefined without credentials. */
  async createToken(role: 'agent' | 'reader'): Promise<{ id: string; token: string } | undefined> {
    if (!this.stage.secrets) return undefined;
    const [client] = this.clients(3 * SECOND);
    return until('a token', this.stage, async () => client?.createToken({ role }));
  }
}
