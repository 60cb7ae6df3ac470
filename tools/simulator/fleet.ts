import { Claim, type CheckResult } from '@muster/contracts';
import type { Dice } from '../chaos/dice.ts';
import type { States } from '../chaos/states.ts';
import { SCRIPTED_CHECK, scriptedResult } from '../scripted-checks.ts';
import { Agent, type Workloads } from './agent.ts';
import type { Stage } from './stage.ts';

/** The services that each host has a workload of. */
const LAYOUT = [
  ['worker', 'worker', 'cache', 'db'],
  ['worker', 'worker', 'cache', 'web'],
  ['worker', 'worker', 'cache', 'web'],
  ['worker', 'worker', 'cache'],
  ['worker', 'worker', 'cache'],
];

/** These have a liveness check, and a policy of their name that repairs them. The others are cleaned up when lost. */
const REPAIRED = ['worker', 'web'];

const serviceOf = (workload: string): string => workload.split('-')[0] ?? '';

function claimOf(service: string, name: string): Claim {
  const isRepaired = REPAIRED.includes(service);
  const checks = [{ ...SCRIPTED_CHECK, role: isRepaired ? 'liveness' : 'readiness' }];
  const spec = { service, address: '198.51.100.1', checks, cleanupAfter: '2s' };
  return Claim.create({ name, labels: { policy: service }, spec });
}

/** The hosts, and what is truly so of their workloads. */
export class Fleet implements Workloads {
  readonly agents: readonly Agent[];
  readonly #failing = new Set<string>();
  readonly #beyondRepair = new Set<string>();
  readonly #dice: Dice;

  constructor(
    private readonly stage: Stage,
    natsUrl: string,
  ) {
    this.#dice = stage.dice.named('fleet');
    this.agents = LAYOUT.map((services, host) => {
      const claims = services.map((service, index) => claimOf(service, `${service}-${host}-${index}`));
      return new Agent(stage, `host-${host}`, natsUrl, claims, this);
    });
  }

  /** Of one service, or all. */
  workloads(service?: string): string[] {
    const all = this.agents.flatMap(({ workloadNames }) => workloadNames);
    return all.filter((workload) => service === undefined || serviceOf(workload) === service);
  }

  truth(): States {
    return new Map(
      this.workloads().map((name) => [name, this.#failing.has(name) ? this.failingStateOf(name) : 'healthy']),
    );
  }

  resultOf(workload: string): CheckResult {
    return scriptedResult(this.#failing.has(workload));
  }

  failingStateOf(workload: string): string {
    return REPAIRED.includes(serviceOf(workload)) ? 'dead' : 'unready';
  }

  restart(workload: string): void {
    if (this.#dice.chance(70) && !this.#beyondRepair.has(workload)) this.#set(workload, false);
  }

  /** Breaks or mends one of the service's workloads. */
  change(service: string): void {
    const workload = this.#dice.pick(this.workloads(service));
    if (!this.#beyondRepair.has(workload)) this.#set(workload, !this.#failing.has(workload));
  }

  /** Only `mend` mends them. */
  breakBeyondRepair(workloads: readonly string[]): void {
    for (const workload of workloads) {
      this.#beyondRepair.add(workload);
      this.#set(workload, true);
    }
  }

  /** All but the caches, so that a view which has missed the last changes differs from the truth. */
  mend(): void {
    this.#beyondRepair.clear();
    for (const workload of this.#failing) if (serviceOf(workload) !== 'cache') this.#set(workload, false);
  }

  #set(workload: string, isFailing: boolean): void {
    if (isFailing === this.#failing.has(workload)) return;
    this.#failing[isFailing ? 'add' : 'delete'](workload);
    if (REPAIRED.includes(serviceOf(workload)))
      this.stage.note({ type: isFailing ? 'down' : 'up', cause: 'broken', workloads: [workload] });
    this.agents.find(({ workloadNames }) => workloadNames.includes(workload))?.probe(workload);
  }
}
