import { keyOf, kubeTime, type Informer, type KubeObject } from '@muster/kube';
import { hasCode } from '@muster/model';

const WRITE_ATTEMPTS = 3;

export interface Condition {
  readonly type: string;
  readonly status: string;
  readonly reason?: string;
  readonly message?: string;
  readonly severity?: string;
  readonly observedGeneration?: number;
  readonly lastTransitionTime?: string;
}

export const conditionIn = (conditions: readonly Condition[] | undefined, type: string): Condition | undefined =>
  conditions?.find((each) => each.type === type);

export const holds = (conditions: readonly Condition[] | undefined, type: string, status = 'True'): boolean =>
  conditionIn(conditions, type)?.status === status;

/** Others' conditions keep their place, and a time moves only with its status. */
export function withConditions(current: readonly Condition[], wanted: readonly Condition[], now: number): Condition[] {
  const dated = wanted.map((condition) => {
    const before = conditionIn(current, condition.type);
    const since = before?.status === condition.status ? before.lastTransitionTime : undefined;
    return { ...condition, lastTransitionTime: since ?? kubeTime(now) };
  });
  return [
    ...current.map((each) => conditionIn(dated, each.type) ?? each),
    ...dated.filter(({ type }) => !conditionIn(current, type)),
  ];
}

/** A merge patch replaces a whole list, so each is made on condition that the object is still the one that was read. */
export class StatusWriter<T extends KubeObject> {
  readonly #turns = new Map<string, Promise<unknown>>();
  /** What a write made of an object, which the watch has yet to show. */
  readonly #successors = new WeakMap<T, T>();

  constructor(private readonly source: Informer<T>) {}

  /** `decide` gives the patch of the status, or undefined if none is due. False if the object is gone. */
  write({ metadata }: T, decide: (object: T) => object | undefined): Promise<boolean> {
    const key = keyOf(metadata);
    const run = (): Promise<boolean> => this.#write(key, metadata.uid, decide);
    const turn = (this.#turns.get(key) ?? Promise.resolve()).then(run, run);
    this.#turns.set(key, turn);
    return turn.finally(() => this.#turns.get(key) === turn && this.#turns.delete(key));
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
