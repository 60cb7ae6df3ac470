import { API_VERSION, kinds, type Kind, type MeshMember, type Resource } from '@muster/contracts';
import { hasCode, isSame, SECOND } from '@muster/contracts/core';
import { formatProblem, validateResource, type Manifest, type Problem } from '@muster/domain/manifests';
import { normaliseName } from '@muster/domain/model';
import type { Term } from '@muster/platform/election';
import { groupOf, keyOf, nameIn, type Informer, type KubeObject } from '@muster/platform/kube';
import { Emitter, type SecondaryIndex } from '@muster/platform/runtime';
import { applyResource, deleteResource, type Table } from '@muster/platform/store';
import type { Bridge } from './adapter.ts';
import { areSynced, Reconciler, type Synced } from './reconciler.ts';

/** Nothing that the bridge follows tells when a mesh has lost its last member. */
const RECHECK_MS = 5 * SECOND;

type Imported = Pick<Manifest, 'kind' | 'resource'>;

/** What an object should be in Muster. With errors, whatever was imported from it before stays as it is. */
export interface Wanted {
  readonly manifests: readonly Imported[];
  readonly errors?: readonly Problem[];
  readonly warnings?: readonly Problem[];
}

/** How the latest import of an object went. */
export interface Refusal {
  readonly reason: 'Invalid' | 'Conflict';
  readonly message: string;
}

interface ImportRules<T> {
  /** What else `want` reads. */
  readonly needs?: readonly Synced[];
  /** Whether nothing is to be imported or removed for the object with this key. */
  readonly skips?: (key: string) => boolean;
  /** Undefined while that cannot be told yet. */
  readonly want: (object: T) => Wanted | undefined;
  /** Whether a resource that has another owner is left to it without a warning. */
  readonly yieldsTo?: (current: Resource) => boolean;
}

/** The name in Muster of something whose own name is unique only within its cluster. */
export const bridgedName = (cluster: string, ...parts: readonly string[]): string =>
  normaliseName([...parts, cluster].join('.'));

/** The same for a namespaced object, by its key. It stays in its namespace. */
export function bridgedPlace(cluster: string, key: string): { namespace: string; name: string } {
  const { namespace = '', name } = nameIn(key);
  return { namespace, name: bridgedName(cluster, name) };
}

/** What Muster holds of one type of object. It is made once, and `run` in each term. */
export class Imports<T extends KubeObject> {
  /** Fires with an object's key after each pass, and whenever something imported from it changes in Muster. */
  readonly changes = new Emitter<string>();
  readonly #owned: { kind: Kind; table: Table<Resource>; index: SecondaryIndex<Resource> }[];
  /** The version of each object that the latest pass saw, and how that went. */
  readonly #outcomes = new Map<string, { object: T; refusal: Refusal | undefined }>();
  /** By the key in Muster that another owner holds: the objects that want it. */
  readonly #blocked = new Map<string, Set<string>>();
  /** The keys of objects that are gone, and whose resources stay because they are in use. */
  readonly #lingering = new Set<string>();

  constructor(
    private readonly bridge: Bridge,
    readonly source: Informer<T>,
    targets: readonly Kind[],
  ) {
    this.#owned = targets.map((kind) => {
      const table = bridge.store.table(kind);
      return { kind, table, index: table.index((resource) => [this.sourceKeyOf(resource) ?? []].flat()) };
    });
  }

  /** The key of the object that a resource was imported from, if it is one of these. */
  sourceKeyOf({ status: { managedBy, source } }: Resource): string | undefined {
    const { kind, group } = this.source.type;
    return managedBy === this.bridge.manager && source?.kind === kind && groupOf(source.apiVersion) === group
      ? keyOf(source)
      : undefined;
  }

  /** What has been imported from an object, as it is stored. */
  of<R extends Resource>(kind: Kind<R>, key: string): R[] {
    return (this.#owned.find((each) => each.kind === (kind as Kind))?.index.values(key) ?? []) as R[];
  }

  /** Undefined until the object's present generation has had a pass. */
  outcomeOf({ metadata }: T): { readonly refusal: Refusal | undefined } | undefined {
    const outcome = this.#outcomes.get(keyOf(metadata));
    const { uid, generation } = outcome?.object.metadata ?? {};
    return uid === metadata.uid && generation === metadata.generation ? outcome : undefined;
  }

  /** Keeps Muster in step. Add a key to what it returns when anything else that `want` reads has changed. */
  run(term: Term, rules: ImportRules<T>): Reconciler {
    const { source } = this;
    const needs = [source, ...(rules.needs ?? [])];
    const queue = new Reconciler(term, `import-${source.plural}`, needs, (key) => this.#reconcile(term, key, rules));
    this.#outcomes.clear();
    this.#blocked.clear();
    this.#lingering.clear();
    source.changes.on(term.scope, ({ key }) => queue.add(key));
    for (const { kind, table, index } of this.#owned) {
      table.changes.on(term.scope, ({ key, previous, current }) => {
        queue.addAll(this.#blocked.get(key) ?? []);
        this.#blocked.delete(key);
        queue.addAll([previous, current].flatMap((resource) => (resource && this.sourceKeyOf(resource)) ?? []));
        // A second mesh in a namespace gets in once the first has gone.
        if (kind === kinds.Mesh && previous && !current)
          queue.addAll([...source.keys()].filter((each) => nameIn(each).namespace === previous.metadata.namespace));
      });
      // This takes in what has vanished while the bridge was away.
      queue.addAll(index.terms());
    }
    queue.addAll(source.keys());
    return queue;
  }

  async #reconcile(term: Term, key: string, rules: ImportRules<T>): Promise<number | undefined> {
    if (rules.skips?.(key)) return undefined;
    const { recorder } = this.bridge;
    const { source } = this;
    const object = source.get(key);
    const wanted = object ? rules.want(object) : { manifests: [] };
    if (!wanted) return undefined;
    const { manifests, errors = [], warnings = [] } = wanted;
    const invalid: Refusal = { reason: 'Invalid', message: errors.slice(0, 5).map(formatProblem).join('\n') };
    let refusal = errors.length > 0 ? invalid : undefined;
    let inUse: string | undefined;

    if (!refusal) {
      for (const imported of manifests)
        if (object) refusal = (await this.#apply(term, object, imported, rules)) ?? refusal;
      const kept = new Set(manifests.map(({ kind, resource }) => kind.keyOf(resource)));
      for (const { kind, index } of this.#owned) {
        for (const { metadata } of index.values(key).filter((resource) => !kept.has(kind.keyOf(resource)))) {
          if (!term.isLeading() || !areSynced([source, ...(rules.needs ?? [])]) || source.get(key) !== object) return 0;
          inUse = (await this.#remove(term, kind, metadata)) ?? inUse;
        }
      }
    }

    if (object) this.#outcomes.set(key, { object, refusal });
    else this.#outcomes.delete(key);
    if (object && refusal) recorder.warn(object, refusal);
    if (object)
      for (const warning of warnings) recorder.warn(object, { reason: 'NotHonoured', message: formatProblem(warning) });
    this.changes.emit(key);
    if (inUse === undefined) {
      this.#lingering.delete(key);
      return undefined;
    }
    if (!this.#lingering.has(key))
      term.log.warn({ object: key, reason: inUse }, 'what is gone from Kubernetes stays while it is in use');
    this.#lingering.add(key);
    return RECHECK_MS;
  }

  /**
   * Another tool's object goes at once, as it does in that tool. A group or a mesh of Muster's own stays while it is in
   * use, unless another mesh takes its place. Gives the reason if it stays.
   */
  async #remove(term: Term, kind: Kind, { namespace, name }: Resource['metadata']): Promise<string | undefined> {
    const { manager, store } = this.bridge;
    const isReplaced =
      kind === kinds.Mesh && [...this.source.keys()].some((key) => nameIn(key).namespace === namespace);
    const force = isReplaced || this.source.type.group !== groupOf(API_VERSION);
    try {
      const { position } = await deleteResource(term.bus, kind, { namespace, name }, { manager, force });
      await store.table(kind).watch.reach(position);
      return undefined;
    } catch (error) {
      if (force || (kind !== kinds.WorkloadGroup && kind !== kinds.Mesh) || !hasCode(error, 'conflict')) throw error;
      return error.message;
    }
  }

  async #apply(term: Term, object: T, imported: Imported, rules: ImportRules<T>): Promise<Refusal | undefined> {
    const { kind, resource } = imported;
    const { cluster, manager, store } = this.bridge;
    const { namespace = '', name } = object.metadata;
    const source = { apiVersion: object.apiVersion, kind: object.kind, namespace, name, cluster };
    const wanted = { ...resource, status: { ...resource.status, source } };
    const key = kind.keyOf(wanted);
    const table = store.table(kind);
    const current = table.get(key);
    const isOwn = current !== undefined && this.sourceKeyOf(current) === keyOf(source);
    if (isOwn && isSame(essenceOf(current), essenceOf(wanted))) return undefined;

    const [problem] = validateResource(kind, wanted);
    if (problem) return { reason: 'Invalid', message: formatProblem(problem) };
    const awaitKey = (): unknown =>
      this.#blocked.set(key, (this.#blocked.get(key) ?? new Set<string>()).add(keyOf(source)));
    if (current && !isOwn) {
      awaitKey();
      if (rules.yieldsTo?.(current)) return undefined;
      const rival = current.status.managedBy === manager ? current.status.source : undefined;
      if (rival)
        return {
          reason: 'Conflict',
          message: `the ${rival.kind} ${keyOf(rival)} is already imported as this ${kind.name}; rename one`,
        };
    }
    try {
      if (isOwn && kind === kinds.MeshMember && hasRejoined(object, current, wanted))
        await deleteResource(term.bus, kind, current.metadata, { manager });
      await table.watch.reach((await applyResource(term.bus, kind, wanted, { manager })).position);
      return undefined;
    } catch (error) {
      if (hasCode(error, 'invalid')) return { reason: 'Invalid', message: error.message };
      if (!hasCode(error, 'conflict')) throw error;
      awaitKey();
      // Another owner may have got there a moment ago.
      await table.refresh(key);
      const winner = table.get(key);
      if (winner && rules.yieldsTo?.(winner)) return undefined;
      return { reason: 'Conflict', message: error.message };
    }
  }
}

/**
 * A member moves by being deleted and made anew, and the bridge may never see the gap. An object whose spec was never
 * edited cannot be the one that asked for another mesh.
 */
const hasRejoined = ({ metadata }: KubeObject, stored: Resource, wanted: Resource): boolean =>
  metadata.generation === 1 && !isSame((stored as MeshMember).spec.meshRef, (wanted as MeshMember).spec.meshRef);

/** What a writer has a say in. */
const essenceOf = ({ metadata: { labels, annotations }, spec, status }: Resource): object => ({
  labels,
  annotations,
  spec,
  source: status.source,
});
