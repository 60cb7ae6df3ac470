import type { Scope } from '@muster/platform/runtime';

export const SIDES = ['muster', 'consul', 'floor', 'kubernetes', 'blackbox'] as const;

/** One measure, for each side that has such a figure. `floor` is bare JetStream. */
export type Figures = Partial<Record<(typeof SIDES)[number], number>>;

export interface Run {
  /** Everything that a run starts is stopped when this ends. */
  readonly scope: Scope;
  /** Multiplies the benchmark's sizes. */
  readonly scale: number;
  /** How many connections the agents of a large fleet share. */
  readonly connections: number;
  /** Which rows of `interfaces` to run, if not all. */
  readonly rows?: RegExp;
}

/** Returns its figures by key. */
export type Benchmark = (run: Run) => Promise<Record<string, Figures>>;

/** Runs a part of a benchmark, and stops all that it started before the next part begins. */
export function within<T>(run: Run, part: (run: Run) => Promise<T>): Promise<T> {
  const scope = run.scope.child();
  return part({ ...run, scope }).finally(() => scope.end());
}

export async function secondsFor(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

export function percentile(samples: readonly number[], rank: number): number {
  const sorted = samples.toSorted((a, b) => a - b);
  return sorted[Math.min(sorted.length - 1, Math.floor((rank / 100) * sorted.length))] ?? NaN;
}

export async function waitFor(
  what: string,
  condition: () => boolean | Promise<boolean>,
  { limitMs = 300_000, pauseMs = 10 } = {},
): Promise<void> {
  const deadline = performance.now() + limitMs;
  while (!(await condition())) {
    if (performance.now() > deadline) throw new Error(`gave up waiting for ${what}`);
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
  }
}
