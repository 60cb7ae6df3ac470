import type { WorkQueue } from '@muster/platform/runtime';
import type { Bridge } from '../bridge.ts';
import type { Service } from './entries.ts';
import { originOf } from './marks.ts';

/** Says when an instance that no workload claims may go. An empty or rewound store is no proof that it has ended. */
export class Orphans {
  /** By the workload's key: the nodes that wait for word of it. */
  readonly #waiting = new Map<string, Set<string>>();
  /** The grace begins only when the mesh has a workload, so it never ends on an empty store. */
  #graceEndsAt = Infinity;
  #hasWarned = false;

  constructor(
    private readonly bridge: Bridge,
    private readonly nodes: WorkQueue,
  ) {
    const { term, exports, settings } = bridge;
    exports.follow(term, ({ key, current }) => {
      if (current) this.#graceEndsAt = Math.min(this.#graceEndsAt, term.clock.monotonic() + settings.orphanGrace);
      for (const name of this.#waiting.get(key) ?? []) nodes.add(name);
      this.#waiting.delete(key);
    });
  }

  /** If not, the node gets another pass when that may have changed. */
  mayRemove(node: string, service: Service): boolean {
    const { term, exports, settings } = this.bridge;
    const origin = originOf(service);
    // One that names no workload needs no grace, since no part of the store could confirm it.
    if (!origin && exports.size > 0) return true;
    const state = origin ? exports.recordStateOf(origin.key, origin.uid) : 'unknown';
    const graceLeft = this.#graceEndsAt - term.clock.monotonic();
    if (state === 'ended' || (state === 'unknown' && graceLeft <= 0)) return true;
    if (origin) this.#waiting.set(origin.key, (this.#waiting.get(origin.key) ?? new Set<string>()).add(node));
    if (state === 'unevaluated') return false;
    this.nodes.addSoon(node, Math.min(graceLeft, settings.orphanGrace));
    if (!this.#hasWarned) {
      const message = 'Consul has instances that the store knows nothing of; they stay until --orphan-grace has passed';
      term.log.warn({ node, instance: service.ID }, message);
    }
    this.#hasWarned = true;
    return false;
  }
}
