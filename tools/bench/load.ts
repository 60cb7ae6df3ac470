import { SECOND } from '@muster/contracts/core';
import pLimit from 'p-limit';
import { percentile } from './benchmark.ts';
import { hostsFor, workloadsOn } from './layout.ts';

/** What the load generator drives. Each operation settles when a subscriber has seen its result. */
export interface Side {
  /** Adds a host's workloads, all healthy. */
  register(host: number): Promise<void>;
  /** One host turns the checks of these workloads from passing to failing, or back. */
  change(workloads: readonly number[]): Promise<void>;
  /** Waits for what it still has to do for the operations so far. */
  settle?(): Promise<void>;
}

const HOSTS_IN_FLIGHT = 128;
const REQUESTS_IN_FLIGHT = 256;
const CHANGES_IN_AGING = 10;
const LATENCY_SAMPLES = 2000;
/** A prime step visits every workload, and rarely two of one host in a row. */
const STEP = 7919;
/** What has failed recovers once this many more have. */
const FAILING_AT_REST = 8;

/** Gives workloads per second. */
export async function registerFleet(side: Pick<Side, 'register' | 'settle'>, workloads: number): Promise<number> {
  const start = performance.now();
  await pLimit(HOSTS_IN_FLIGHT).map(Array(hostsFor(workloads)).keys(), (host) => side.register(host));
  await side.settle?.();
  return (SECOND * workloads) / (performance.now() - start);
}

/** Gives each workload ten changes, and leaves it healthy. Each request is for `hosts` whole hosts. Gives changes per second. */
export async function age(change: Side['change'], workloads: number, hosts = 1): Promise<number> {
  const start = performance.now();
  const groups = Array.from({ length: Math.ceil(hostsFor(workloads) / hosts) }, (_, group) =>
    Array.from({ length: hosts }, (_, offset) => workloadsOn(group * hosts + offset, workloads)).flat(),
  );
  for (let round = 0; round < CHANGES_IN_AGING; round++)
    await pLimit(Math.ceil(REQUESTS_IN_FLIGHT / hosts)).map(groups, (group) => change(group));
  return (SECOND * CHANGES_IN_AGING * workloads) / (performance.now() - start);
}

/** The same changes for every side: workloads or whole hosts all over the fleet fail, and soon recover. */
export class Storm {
  /** 1 for what is failing, or being changed. */
  readonly #taken: Uint8Array;
  readonly #failing: number[] = [];
  readonly #units: number;
  #cursor = 0;

  constructor(
    private readonly side: Side,
    private readonly workloads: number,
    private readonly unit: 'workload' | 'host',
  ) {
    this.#units = unit === 'host' ? hostsFor(workloads) : workloads;
    this.#taken = new Uint8Array(this.#units);
  }

  /** The workloads that it has left failing. */
  get failing(): number[] {
    return this.#failing.flatMap((unit) => this.#workloadsOf(unit));
  }

  /** With a fixed number of requests in flight. */
  async sustain(ms: number): Promise<{ changes: number; perSecond: number }> {
    const start = performance.now();
    let changes = 0;
    const worker = async (): Promise<void> => {
      while (performance.now() < start + ms) {
        const changed = await this.#next();
        changes += changed;
      }
    };
    await Promise.all(Array.from({ length: Math.min(REQUESTS_IN_FLIGHT, this.#units / 2) }, worker));
    await this.side.settle?.();
    return { changes, perSecond: (SECOND * changes) / (performance.now() - start) };
  }

  /** One at a time. */
  async latency(): Promise<{ p50Ms: number; p99Ms: number }> {
    const samples: number[] = [];
    while (samples.length < LATENCY_SAMPLES) {
      const start = performance.now();
      await this.#next();
      samples.push(performance.now() - start);
    }
    return { p50Ms: percentile(samples, 50), p99Ms: percentile(samples, 99) };
  }

  /** Leaves every workload healthy. */
  async end(): Promise<void> {
    await Promise.all(this.#failing.splice(0).map((unit) => this.side.change(this.#workloadsOf(unit))));
    this.#taken.fill(0);
  }

  async #next(): Promise<number> {
    const recovering = this.#failing.length > FAILING_AT_REST ? this.#failing.shift() : undefined;
    const unit = recovering ?? this.#takeHealthy();
    const workloads = this.#workloadsOf(unit);
    await this.side.change(workloads);
    if (recovering === undefined) this.#failing.push(unit);
    else this.#taken[unit] = 0;
    return workloads.length;
  }

  #workloadsOf(unit: number): number[] {
    return this.unit === 'host' ? workloadsOn(unit, this.workloads) : [unit];
  }

  #takeHealthy(): number {
    do this.#cursor = (this.#cursor + STEP) % this.#units;
    while (this.#taken[this.#cursor]);
    this.#taken[this.#cursor] = 1;
    return this.#cursor;
  }
}
