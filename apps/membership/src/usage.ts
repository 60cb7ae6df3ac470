import type { Store, StoredRecord } from '@muster/bus';
import { allKinds, kinds, namesIn, streams, type Kind, type Resource } from '@muster/contracts';
import { isGenerated, type MeshView } from '@muster/meshes';
import { DEFAULT_MESH } from '@muster/model';
import { Emitter } from '@muster/runtime';

const OWN_KINDS: readonly Kind[] = [kinds.Mesh, kinds.MeshMember, kinds.MemberRoll];

/** Which namespaces hold anything. Other services' records are known by their subjects alone, and never decoded. */
export class Usage {
  /** Fires with a namespace that has come into use. */
  readonly changes = new Emitter<string>();
  readonly #keysByNamespace = new Map<string, Set<string>>();

  constructor(store: Store, view: MeshView) {
    for (const { prefix } of allKinds.filter((kind) => kind.namespaced && !OWN_KINDS.includes(kind))) {
      store.watch(streams.resources).add({
        prefix,
        take: ({ key, data }: StoredRecord) => this.#note(key, data !== undefined),
        clear: () => this.#keysByNamespace.clear(),
      });
    }
    // What was made for a namespace must not keep that namespace alive.
    const noteOwn = ({ key, current }: { key: string; current: Resource | undefined }): void =>
      this.#note(key, current !== undefined && !isGenerated(current));
    for (const { changes } of [view.meshes, view.members, view.rolls]) changes.on(store.bus.context.lifetime, noteOwn);
  }

  has(namespace: string): boolean {
    return namespace === 'default' || namespace === DEFAULT_MESH.namespace || this.#keysByNamespace.has(namespace);
  }

  all(): string[] {
    return [DEFAULT_MESH.namespace, 'default', ...this.#keysByNamespace.keys()];
  }

  #note(key: string, exists: boolean): void {
    const { namespace } = namesIn(key);
    const keys = this.#keysByNamespace.get(namespace);
    if (!exists) {
      if (keys?.delete(key) && keys.size === 0) this.#keysByNamespace.delete(namespace);
    } else if (keys) {
      keys.add(key);
    } else {
      this.#keysByNamespace.set(namespace, new Set([key]));
      this.changes.emit(namespace);
    }
  }
}
