import type { Silence } from '@muster/contracts';
import { foldService } from '@muster/contracts/core';
import { endOf, selectionOf } from '@muster/domain/health';
import { SelectorIndex } from '@muster/domain/model';
import type { Casualty } from './fleet.ts';

type Subject = Pick<Casualty, 'namespace' | 'service' | 'workload' | 'agent' | 'labels' | 'state'>;

/** The Silences in force at one moment. */
export class Silences {
  /** When the first of them ends. */
  readonly changeAt: number = Infinity;
  readonly #index = new SelectorIndex();

  constructor(silences: Iterable<Silence>, now: number) {
    for (const silence of silences) {
      if (endOf(silence) <= now) continue;
      this.changeAt = Math.min(this.changeAt, endOf(silence));
      this.#index.set(`${silence.metadata.namespace}/${silence.metadata.name}`, selectionOf(silence));
    }
  }

  /** What covers the first of these workloads, if something covers each of them. Otherwise it is empty. */
  over(workloads: Iterable<Subject>): string {
    let first = '';
    for (const workload of workloads) {
      const cover = this.#coverOf(workload);
      if (cover === '') return '';
      first ||= cover;
    }
    return first;
  }

  #coverOf({ namespace, service, workload, agent, labels, state }: Subject): string {
    if (state === 'maintenance') return 'maintenance';
    const fields = { namespace, service: foldService(service), agent, name: workload };
    const [key] = [...this.#index.matching({ labels, fields })].sort();
    return key === undefined ? '' : `silence ${key.slice(namespace.length + 1)}`;
  }
}
