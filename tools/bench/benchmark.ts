import type { Lifetime } from '@muster/runtime';

/** One measure, with `null` for a side that has no such figure. `floor` is bare JetStream. */
export interface Figures {
  readonly muster: number;
  readonly consul?: number | null;
  readonly kubernetes?: number | null;
  readonly floor?: number | null;
}

export interface Run {
  /** Everything that a run starts is stopped when this ends. */
  readonly lifetime: Lifetime;
  /** Multiplies the benchmark's sizes. */
  readonly scale: number;
}

/** Returns its figures by key. */
export type Benchmark = (run: Run) => Promise<Record<string, Figures>>;

export function percentile(samples: readonly number[], rank: number): number {
  const sorted = samples.toSorted((a, b) => a - b);
  return sorted[Math.min(sorted.length - 1, Math.floor((rank / 100) * sorted.length))] ?? NaN;
}

export async function waitFor(
  what: string,
  condition: () => boolean | Promise<boolean>,
  limitMs = 300_000,
): Promise<void> {
  const deadline = performance.now() + limitMs;
  while (!(await condition())) {
    if (performance.now() > deadline) throw new Error(`gave up waiting for ${what}`);
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
}
