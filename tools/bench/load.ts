import { percentile } from './benchmark.ts';

/** Changes one workload's health, and settles when a subscriber has seen it. */
export type Change = (index: number) => Promise<void>;

const IN_FLIGHT = 256;
const WARM_UP_MS = 2000;
const RATE_MS = 8000;
const LATENCY_SAMPLES = 2000;
/** A prime step visits every workload, and rarely two of one agent in a row. */
const STEP = 7919;

export interface Speed {
  readonly p50Ms: number;
  readonly p99Ms: number;
  readonly perSecond: number;
}

/** The same load for every side: a warm-up, changes with a fixed number in flight, then lone changes. */
export async function measureSpeed(workloads: number, change: Change): Promise<Speed> {
  const busy = new Set<number>();
  let cursor = 0;
  async function changeNext(): Promise<void> {
    do cursor = (cursor + STEP) % workloads;
    while (busy.has(cursor));
    const index = cursor;
    busy.add(index);
    await change(index);
    busy.delete(index);
  }

  async function sustain(ms: number): Promise<number> {
    const start = performance.now();
    let changes = 0;
    const worker = async (): Promise<void> => {
      for (; performance.now() < start + ms; changes++) await changeNext();
    };
    await Promise.all(Array.from({ length: Math.min(IN_FLIGHT, workloads) }, worker));
    return (1000 * changes) / (performance.now() - start);
  }

  await sustain(WARM_UP_MS);
  const perSecond = await sustain(RATE_MS);
  const samples: number[] = [];
  while (samples.length < LATENCY_SAMPLES) {
    const start = performance.now();
    await changeNext();
    samples.push(performance.now() - start);
  }
  return { p50Ms: percentile(samples, 50), p99Ms: percentile(samples, 99), perSecond };
}
