import type { Informer } from '@muster/platform/kube';
import { WorkQueue, type Context } from '@muster/platform/runtime';

/** What is needed of an informer in order to wait for it. */
export type Synced = Pick<Informer, 'synced' | 'syncChanges'>;

export const areSynced = (needs: readonly Synced[]): boolean => needs.every(({ synced }) => synced);

/** A work queue that acts only on a full and current view of Kubernetes. Keys that come up meanwhile are kept. */
export class Reconciler extends WorkQueue {
  constructor(
    context: Context,
    name: string,
    needs: readonly Synced[],
    reconcile: (key: string) => Promise<number | undefined> | Promise<void>,
  ) {
    const deferred = new Set<string>();
    super(context, name, async (key) =>
      areSynced(needs) ? ((await reconcile(key)) ?? undefined) : void deferred.add(key),
    );
    for (const { syncChanges } of needs) {
      syncChanges.on(context.scope, () => {
        if (!areSynced(needs)) return;
        this.addAll(deferred);
        deferred.clear();
      });
    }
  }

  addAll(keys: Iterable<string>): void {
    for (const key of [...keys]) this.add(key);
  }
}
