import { hasCode } from '@muster/contracts/core';
import { keyOf, type Informer, type KubeObject } from '@muster/platform/kube';
import { KeyedMutex } from '@muster/platform/runtime';

const WRITE_ATTEMPTS = 3;

/** A merge patch replaces a whole list, so each is made on condition that the object is still the one that was read. */
export class StatusWriter<T extends KubeObject> {
  readonly #mutex = new KeyedMutex();
  /** What a write made of an object, which the watch has yet to show. */
  readonly #successors = new WeakMap<T, T>();

  constructor(private readonly source: Informer<T>) {}

  /** `decide` gives the patch of the status, or undefined if none is due. False if the object is gone. */
  write({ metadata }: T, decide: (object: T) => object | undefined): Promise<boolean> {
    const key = keyOf(metadata);
    return this.#mutex.run(key, () => this.#write(key, metadata.uid, decide));
  }

  async #write(key: string, uid: string, decide: (object: T) => object | undefined): Promise<boolean> {
    const { source } = this;
    const watched = source.get(key);
    let object = watched && (this.#successors.get(watched) ?? watched);
    for (let attempt = 1; watched && object?.metadata.uid === uid; attempt++) {
      const { metadata } = object;
      const status = decide(object);
      if (!status) return true;
      try {
        const patch = { metadata: { resourceVersion: metadata.resourceVersion }, status };
        this.#successors.set(watched, await source.api.patch<T>(source, metadata, patch, 'status'));
        return true;
      } catch (error) {
        if (hasCode(error, 'not-found')) return false;
        if (!hasCode(error, 'conflict') || attempt === WRITE_ATTEMPTS) throw error;
        object = await source.api.get<T>(source, metadata);
      }
    }
    return false;
  }
}
