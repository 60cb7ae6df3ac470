import { allKinds, kinds, namesIn, streams, type Kind } from '@muster/contracts';
import { isGenerated } from '@muster/domain/mesh';
import { DEFAULT_MESH, SOLE_NAME } from '@muster/domain/model';
import { Emitter } from '@muster/platform/runtime';
import { readLatest, type Store } from '@muster/platform/store';
import type { MeshView } from '@muster/views/mesh';

const OWN_KINDS: readonly Kind[] = [kinds.Mesh, kinds.MeshMember, kinds.MemberRoll];
const OTHER_KINDS = allKinds.filter((kind) => kind.namespaced && !OWN_KINDS.includes(kind));
const ALWAYS_IN_USE = [DEFAULT_MESH.namespace, 'default'];

/** Which namespaces hold anything. Other services' records are known by their subjects alone, and never decoded. */
export class Usage {
  /** Fires with a namespace that may have come into use. */
  readonly changes = new Emitter<string>();
  /** For each namespace the key of one record in it, or undefined if that one is gone and others may be left. */
  readonly #samples = new Map<string, string | undefined>();

  constructor(
    private readonly store: Store,
    private readonly view: MeshView,
  ) {
    for (const { prefix } of OTHER_KINDS) {
      store.watch(streams.resources).add({
        prefix,
        take: ({ key, data }) => this.#note(key, data !== undefined),
        clear: () => this.#samples.clear(),
      });
    }
  }

  async has(namespace: string): Promise<boolean> {
    if (ALWAYS_IN_USE.includes(namespace) || this.#holdsOwn(namespace) || this.#samples.get(namespace)) return true;
    return this.#samples.has(namespace) && this.#search(namespace);
  }

  /** Every namespace that is in use is among these. */
  *candidates(): Iterable<string> {
    yield* ALWAYS_IN_USE;
    yield* this.#samples.keys();
    for (const table of [this.view.meshes, this.view.members, this.view.rolls]) {
      for (const key of table.keys()) yield namesIn(key).namespace;
    }
  }

  /** What was made for a namespace must not keep that namespace alive. */
  #holdsOwn(namespace: string): boolean {
    const { view } = this;
    const member = view.members.get(kinds.MeshMember.key(namespace, SOLE_NAME));
    const own = [member, view.rollIn(namespace), ...view.meshesByNamespace.values(namespace)];
    return own.some((resource) => resource && !isGenerated(resource));
  }

  async #search(namespace: string): Promise<boolean> {
    for (const { prefix } of OTHER_KINDS) {
      for await (const { data } of readLatest(this.store.bus, streams.resources, `${prefix}${namespace}.>`))
        if (data) return true;
    }
    return false;
  }

  #note(key: string, exists: boolean): void {
    const { namespace } = namesIn(key);
    const sample = this.#samples.get(namespace);
    if (!exists && key === sample) this.#samples.set(namespace, undefined);
    if (!exists || sample !== undefined) return;
    this.#samples.set(namespace, key);
    this.changes.emit(namespace);
  }
}
