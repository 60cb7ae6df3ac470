import type { HealthEvent } from '@muster/contracts';
import type { Follower } from '@muster/platform/store';

/** How many workloads have each state. Unlike services' totals, it has those of no service too. */
export class StateCounts implements Follower<HealthEvent> {
  readonly #byNamespace = new Map<string, Map<string, number>>();

  move(_key: string, previous: HealthEvent | undefined, current: HealthEvent | undefined): void {
    if (current) this.#add(current, 1);
    if (previous) this.#add(previous, -1);
  }

  clear(): void {
    this.#byNamespace.clear();
  }

  within(isAsked: (namespace: string) => boolean): Record<string, number> {
    const sums: Record<string, number> = {};
    for (const [namespace, counts] of this.#byNamespace)
      for (const [state, count] of isAsked(namespace) ? counts : []) sums[state] = (sums[state] ?? 0) + count;
    return sums;
  }

  #add({ namespace, state }: HealthEvent, step: 1 | -1): void {
    let counts = this.#byNamespace.get(namespace);
    if (!counts) this.#byNamespace.set(namespace, (counts = new Map<string, number>()));
    const count = (counts.get(state) ?? 0) + step;
    if (count > 0) counts.set(state, count);
    else if (counts.delete(state) && counts.size === 0) this.#byNamespace.delete(namespace);
  }
}
