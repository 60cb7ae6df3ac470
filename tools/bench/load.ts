import { SECOND } from '@muster/contracts/core';
import pLimit from 'p-limit';
import { percentile } from './benchmark.ts';
import { hostsFor } from './layout.ts';

/** What the load generator drives. Each operation settles when a subscriber has seen its result. */
export interface Side {
  /** Adds a host's workloads, all healthy. */
  register(host: number): Promise<void>;
  /** Turns one workload's check from passing to failing, or back. */
  change(index: number): Promise<void>;
}

const HOSTS_IN_FLIGHT = 128;
const CHANGES_IN_FLIGHT = 256;
const WARM_UP_MS = 3 * SECOND;
const RATE_MS = 10 * SECOND;
const LATENCY_SAMPLES = 3000;
/** A prime step visits every workload, and rarely two of one host in a row. */
const STEP = 7919;
/** A workload recovers once this many more have failed. */
const FAILING_AT_REST = 8;

/** Gives workloads per second. */
export async function registerFleet(side: Side, workloads: number): Promise<number> {
  const start = performance.now();
  await pLimit(HOSTS_IN_FLIGHT).map(Array(hostsFor(workloads)).keys(), (host) => side.register(host));
  return (SECOND * workloads) / (performance.now() - start);
}

/** The same changes for every side: workloads all over the fleet fail, and soon recover. */
export class Changes {
  /** Failing, or being changed. */
  readonly #taken = new Set<number>();
  readonly #failing: number[] = [];
  #cursor = 0;

  constructor(
    private readonly side: Pick<Side, 'change'>,
    private readonly workloads: number,
  ) {}

  /** With a fixed number in flight, after a warm-up. */
  async perSecond(): Promise<number> {
    await this.#sustain(WARM_UP_MS);
    return this.#sustain(RATE_MS);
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

  async #sustain(ms: number): Promise<number> {
    const start = performance.now();
    let changes = 0;
    const worker = async (): Promise<void> => {
      for (; performance.now() < start + ms; changes++) await this.#next();
    };
    await Promise.all(Array.from({ length: Math.min(CHANGES_IN_FLIGHT, this.workloads / 2) }, worker));
    return (SECOND * changes) / (performance.now() - start);
  }

  async #next(): Promise<void> {
    const recovering = this.#failing.length > FAILING_AT_REST ? this.#failing.shift() : undefined;
    const index = recovering ?? this.#takeHealthy();
    await this.side.change(index);
    if (recovering === undefined) this.#failing.push(index);
    else this.#taken.delete(index);
  }

  #takeHealthy(): number {
    do this.#cursor = (this.#cursor + STEP) % this.workloads;
    while (this.#taken.has(this.#cursor));
    this.#taken.add(this.#cursor);
    return this.#cursor;
  }
}
