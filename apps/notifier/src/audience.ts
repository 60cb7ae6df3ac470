import type { Webhook } from '@muster/contracts';
import { foldService } from '@muster/contracts/core';
import { SelectorIndex, type Selection } from '@muster/domain/model';
import type { Notice } from './notice.ts';

/** A filter does not look at the parts that a notice lacks, so each shape of notice has an index of its own. */
type Shape = Readonly<Record<'service' | 'labels' | 'states', boolean>>;

function selectionOf({ metadata, spec: { events, holdDown } }: Webhook, shape: Shape): Selection {
  const { types, namespaces = [], services, selector, states } = events ?? {};
  return {
    selector: shape.labels ? selector : undefined,
    fields: {
      namespace: namespaces.includes('*') ? [] : namespaces.length > 0 ? namespaces : metadata.namespace,
      topic: types,
      service: shape.service ? services?.map(foldService) : [],
      // A change that is held down is replaced by any later one.
      state: shape.states && holdDown === '' ? states : [],
    },
  };
}

/** Finds those who may want a notice, without asking every one. */
export class Audience<Member extends Readonly<{ webhook: Webhook }>> {
  readonly #members = new Set<Member>();
  readonly #indexes = new Map<string, { readonly shape: Shape; readonly index: SelectorIndex<Member> }>();

  add(member: Member): void {
    this.#members.add(member);
    for (const { shape, index } of this.#indexes.values()) index.set(member, selectionOf(member.webhook, shape));
  }

  delete(member: Member): void {
    this.#members.delete(member);
    for (const { index } of this.#indexes.values()) index.delete(member);
  }

  of({ namespace = '', topic = '', service, labels, states, reach }: Notice): Set<Member> {
    // Such notices are few.
    if (reach) return this.#members;
    const index = this.#indexFor({ service: service !== undefined, labels: !!labels, states: !!states });
    return index.matching({
      labels,
      fields: { namespace, topic, service: foldService(service ?? ''), state: states ?? [] },
    });
  }

  #indexFor(shape: Shape): SelectorIndex<Member> {
    const key = Object.values(shape).join();
    const known = this.#indexes.get(key);
    if (known) return known.index;
    const index = new SelectorIndex<Member>();
    for (const member of this.#members) index.set(member, selectionOf(member.webhook, shape));
    this.#indexes.set(key, { shape, index });
    return index;
  }
}
