import { SECOND } from '@muster/contracts/core';
import type { Scope } from '@muster/platform/runtime';
import { KubeError, type KubeApi } from './api.ts';
import { Informer } from './informer.ts';
import type { KubeObject, ResourceType } from './objects.ts';

const PROBE_EVERY_MS = 2 * SECOND;
const PROBE_TIMEOUT_MS = 5 * SECOND;

/** One informer for each type in a cluster, whoever asks. They run from when they are asked for until the scope ends. */
export class Informers {
  readonly #informers = new Map<object, Pick<Informer, 'synced' | 'plural' | 'problem' | 'interrupt'>>();

  constructor(
    private readonly api: KubeApi,
    private readonly scope: Scope,
  ) {
    this.#probe().catch(api.context.exit);
  }

  of<T extends KubeObject>(type: ResourceType<T>): Informer<T> {
    if (!this.#informers.has(type)) {
      const informer = new Informer(this.api, type);
      this.#informers.set(type, informer);
      informer.run(this.scope).catch(this.api.context.exit);
    }
    return this.#informers.get(type) as Informer<T>;
  }

  /** Why any of them is not synced. */
  get problem(): string | undefined {
    const informer = [...this.#informers.values()].find(({ synced }) => !synced);
    return informer && `${informer.plural}: ${informer.problem ?? ''}`;
  }

  /** A watch on which nothing happens looks just like one whose server is gone. */
  async #probe(): Promise<void> {
    const { api, scope } = this;
    for (await scope.sleep(PROBE_EVERY_MS); !scope.isOver(); await scope.sleep(PROBE_EVERY_MS)) {
      await api.read('/version', { signal: scope.clock.timeout(PROBE_TIMEOUT_MS) }).catch((error: unknown) => {
        if (error instanceof KubeError && error.status === 0)
          for (const informer of this.#informers.values()) informer.interrupt();
      });
    }
  }
}
