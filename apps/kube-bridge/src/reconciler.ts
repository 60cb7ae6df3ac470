import type { Term } from '@muster/platform/election';
import type { Informer } from '@muster/platform/kube';
import { WorkQueue } from '@muster/platform/runtime';

/** What is needed of an informer in order to wait for it. */
export type Synced = Pick<Informer, 'synced' | 'syncChanges'>;

/** A work queue that acts only on a full and current view of Kubernetes. Keys that come up meanwhile are kept. */
export class Reconciler {
  readonly #queue: WorkQueue;
  readonly #deferred = new Set<string>();

  constructor(
    term: Term,
    name: string,
    needs: readonly Synced[],
    reconcile: (key: string) => Promise<number | undefined> | Promise<void>,
  ) {
    const isSynced = (): boolean => needs.every(({ synced }) => synced);
    this.#queue = new WorkQueue(term, name, async (key) => {
      if (isSynced()) return (await reconcile(key)) ?? undefined;
      this.#deferred.add(key);
      return undefined;
    });
    for (const { syncChanges } of needs) {
      syncChanges.on(term.scope, () => {
        if (!isSynced()) return;
        this.addAll(this.#deferred);
        this.#deferred.clear();
      });
    }
  }

  add(key: string): void {
    this.#queue.add(key);
  }

  addAll(keys: Iterable<string>): void {
    for (const key of [...keys]) this.#queue.add(key);
  }

  /** Merges a burst into one pass. */
  addSoon(key: string, delayMs: number): void {
    this.#queue.addSoon(key, delayMs);
  }
}
