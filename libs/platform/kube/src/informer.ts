import { backoff, isSame, messageOf, SECOND } from '@muster/contracts/core';
import { Emitter, SecondaryIndex, type Scope } from '@muster/platform/runtime';
import { KubeError, unlessMissing, type KubeApi } from './api.ts';
import { apiVersionOf, keyOf, pathOf, pick, type Endpoint, type KubeObject, type ResourceType } from './objects.ts';

const PAGE_SIZE = 250;
const DEFINITIONS: Endpoint = { apiVersion: 'apiextensions.k8s.io/v1', plural: 'customresourcedefinitions' };
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

export interface ObjectChange<T> {
  readonly key: string;
  readonly previous: T | undefined;
  readonly current: T | undefined;
}

interface Page<T> {
  readonly metadata: { readonly resourceVersion: string; readonly continue?: string };
  readonly items: readonly T[];
}

interface Definition {
  readonly spec: { readonly versions: readonly { readonly name: string; readonly served: boolean }[] };
}

type WatchEvent<T> =
  | { type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK'; object: T }
  | { type: 'ERROR'; object: { code: number; message: string } };

/** All objects of one type, in memory: listed in pages, then watched. It also says which version to write to. */
export class Informer<T extends KubeObject = KubeObject> implements Endpoint {
  readonly changes = new Emitter<ObjectChange<T>>();
  /** Fires when `synced` or `served` changes. */
  readonly syncChanges = new Emitter();
  readonly plural: string;
  apiVersion: string;
  /** Why it is not synced, if it is not. It keeps what it last knew. */
  problem: string | undefined = 'not listed yet';
  /** False for a custom type whose definition is missing. That counts as synced, with no objects. */
  served = false;
  readonly #objects = new Map<string, T>();
  readonly #indexes: SecondaryIndex<T>[] = [];
  /** Where to go on watching. Undefined if a list is due. */
  #resourceVersion: string | undefined;
  #attempt: Scope | undefined;

  constructor(
    readonly api: KubeApi,
    readonly type: ResourceType<T>,
    /** A watch is ended and reopened after about this long, which bounds how long a dead connection goes unnoticed. */
    private readonly watchSeconds = 30,
  ) {
    this.plural = type.plural;
    this.apiVersion = apiVersionOf(type.group, type.versions[0]);
  }

  get synced(): boolean {
    return this.problem === undefined;
  }

  get(key: string): T | undefined {
    return this.#objects.get(key);
  }

  keys(): IterableIterator<string> {
    return this.#objects.keys();
  }

  values(): IterableIterator<T> {
    return this.#objects.values();
  }

  /** It is up to date by the time `changes` fires, and lasts as long as the informer. */
  index(termsOf: (object: T) => readonly string[]): SecondaryIndex<T> {
    const index = new SecondaryIndex(termsOf, (key) => this.get(key));
    for (const [key, object] of this.#objects) index.move(key, undefined, object);
    this.#indexes.push(index);
    return index;
  }

  /** Gives up the connection, because the server is known to be silent. */
  interrupt(): void {
    void this.#attempt?.end();
  }

  async run(scope: Scope): Promise<void> {
    for (let failures = 0; !scope.isOver();) {
      const attempt = (this.#attempt = scope.child());
      const startedAt = scope.clock.monotonic();
      try {
        await this.#follow(attempt);
      } catch (error) {
        if (!scope.isOver())
          this.#setProblem(
            attempt.isOver() ? `the API server at ${this.api.server} does not answer` : messageOf(error),
          );
      } finally {
        void attempt.end();
      }
      failures = scope.clock.monotonic() - startedAt < SECOND || !this.synced ? failures + 1 : 0;
      if (failures > 0) await scope.sleep(backoff(failures, 100, 3 * SECOND));
    }
  }

  async #follow({ signal }: Scope): Promise<void> {
    if (this.#resourceVersion === undefined) {
      const isServed = await this.#chooseVersion(signal);
      this.#replaceAll(isServed ? await this.#list(signal) : new Map<string, T>());
      this.#setProblem(undefined, isServed);
      if (!isServed) return;
    }
    const seconds = Math.ceil(this.watchSeconds * (1 + Math.random() / 2));
    const { labelSelector, fieldSelector } = this.type;
    const query = {
      watch: 'true',
      allowWatchBookmarks: 'true',
      resourceVersion: this.#resourceVersion,
      timeoutSeconds: `${seconds}`,
      labelSelector,
      fieldSelector,
    };
    const response = await this.api.open('GET', pathOf(this), { query, signal, timeoutMs: (seconds + 3) * SECOND });
    let rest = '';
    try {
      for await (const chunk of response.setEncoding('utf8') as AsyncIterable<string>) {
        const lines = (rest + chunk).split('\n');
        rest = lines.pop() ?? '';
        for (const line of lines) this.#take(JSON.parse(line) as WatchEvent<T>);
      }
    } catch (cause) {
      throw cause instanceof KubeError
        ? cause
        : new KubeError(0, `the watch on ${this.plural} broke off: ${messageOf(cause)}`, { cause });
    }
  }

  /** Only the absence of the definition itself means that there are no such objects. */
  async #chooseVersion(signal: AbortSignal): Promise<boolean> {
    const { isCustom, group, versions, plural } = this.type;
    if (!isCustom) return true;
    const name = `${plural}.${group}`;
    const definition = await this.api.read<Definition>(pathOf(DEFINITIONS, { name }), { signal }).catch(unlessMissing);
    if (!definition) return false;
    const version = versions.find((wanted) =>
      definition.spec.versions.some((each) => each.served && each.name === wanted),
    );
    if (version === undefined)
      throw new KubeError(404, `${name} is served in none of the versions ${versions.join(', ')}`);
    this.apiVersion = apiVersionOf(group, version);
    return true;
  }

  async #list(signal: AbortSignal): Promise<Map<string, T>> {
    const listed = new Map<string, T>();
    let page: Page<T> | undefined;
    do {
      const query = {
        limit: `${PAGE_SIZE}`,
        continue: page?.metadata.continue,
        labelSelector: this.type.labelSelector,
        fieldSelector: this.type.fieldSelector,
      };
      page = await this.api.read<Page<T>>(pathOf(this), { query, signal });
      for (const item of page.items) {
        const key = keyOf(item.metadata);
        const known = this.#objects.get(key);
        // Otherwise a second list would hold everything twice.
        const isKnown =
          known?.metadata.resourceVersion === item.metadata.resourceVersion && known.apiVersion === this.apiVersion;
        listed.set(key, isKnown ? known : this.#slim(item));
      }
    } while (page.metadata.continue);
    this.#resourceVersion = page.metadata.resourceVersion;
    return listed;
  }

  #replaceAll(listed: Map<string, T>): void {
    for (const key of [...this.#objects.keys()]) if (!listed.has(key)) this.#set(key, undefined);
    for (const [key, object] of listed) this.#set(key, object);
  }

  #take({ type, object }: WatchEvent<T>): void {
    if (type === 'ERROR') throw new KubeError(object.code, `the watch on ${this.plural} has ended: ${object.message}`);
    this.#resourceVersion = object.metadata.resourceVersion;
    if (type !== 'BOOKMARK') this.#set(keyOf(object.metadata), type === 'DELETED' ? undefined : this.#slim(object));
  }

  #slim(object: T): T {
    const annotations = object.metadata.annotations && pick(object.metadata.annotations, (key) => key !== LAST_APPLIED);
    const metadata = { ...object.metadata, annotations, managedFields: undefined };
    // The items of a list do not say what they are.
    const whole = { ...object, apiVersion: this.apiVersion, kind: this.type.kind, metadata };
    return this.type.slim?.(whole) ?? whole;
  }

  #set(key: string, current: T | undefined): void {
    const previous = this.#objects.get(key);
    if (current) this.#objects.set(key, current);
    else this.#objects.delete(key);
    const hasChanged = this.type.slim
      ? !isSame(unversioned(previous), unversioned(current))
      : previous?.metadata.resourceVersion !== current?.metadata.resourceVersion;
    if (!hasChanged) return;
    try {
      for (const index of this.#indexes) index.move(key, previous, current);
      this.changes.emit({ key, previous, current });
    } catch (error) {
      this.api.context.log.error({ err: error, kind: this.type.kind, key }, 'cannot take in an object');
    }
  }

  #setProblem(problem: string | undefined, served = this.served): void {
    const hasChanged = (problem === undefined) !== this.synced || served !== this.served;
    if (problem !== undefined && problem !== this.problem)
      this.api.context.log.warn({ kind: this.type.kind, reason: problem }, 'cannot follow Kubernetes; trying again');
    // A watch that resumes never says when it has caught up, so after a failure only a list shows what is true.
    if (problem !== undefined) this.#resourceVersion = undefined;
    this.problem = problem;
    this.served = served;
    if (hasChanged) this.syncChanges.emit();
  }
}

const unversioned = (object: KubeObject | undefined): object | undefined =>
  object && { ...object, metadata: { ...object.metadata, resourceVersion: '' } };
