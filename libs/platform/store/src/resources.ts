import { randomUUID } from 'node:crypto';
import {
  apiCalls,
  clusterOf,
  requireOwnCluster,
  WriteOptions,
  type Identity,
  type Kind,
  type Resource,
  type WriteResult,
} from '@muster/contracts';
import {
  formatTime,
  isDnsLabel,
  isDnsSubdomain,
  isSame,
  kubeManager,
  MANIFEST_MANAGER,
  MusterError,
} from '@muster/contracts/core';
import { call, type Bus, type Responder } from '@muster/platform/nats';
import { KeyedMutex, type Clock } from '@muster/platform/runtime';
import { compact } from './compact.ts';
import type { Table } from './table.ts';

/** What a kind's service adds to applying and deleting. */
export interface ResourceRules<T> {
  /** Fills in what the writer left to the stored resource, and throws if it cannot. */
  readonly complete?: (wanted: T, current: T | undefined) => T;
  /** Has the last word on what is stored, and throws to refuse it. `next` has the status of `current`. */
  readonly admit?: (next: T, current: T | undefined, options: WriteOptions) => T;
  /** Resources that give the same text are applied one after another, so that `admit` sees the earlier ones. */
  readonly lockKeyOf?: (wanted: T) => string;
  /** For a service that takes those locks for work of its own too. */
  readonly mutex?: KeyedMutex;
  /** Whether anyone may write the resource without taking it over, as when Muster made it up by itself. */
  readonly isUnowned?: (current: T) => boolean;
  /** Runs before a deletion, and throws to refuse it. */
  readonly beforeDelete?: (current: T, options: WriteOptions) => Promise<void>;
}

export const titleOf = (kind: Kind, namespace: string, name: string): string =>
  `${kind.name} ${kind.namespaced ? `${namespace}/` : ''}${name}`;

/** `wanted` as the successor of `current`: it keeps the identity, and its generation rises if the spec has changed. */
export function nextVersion<T extends Resource>(wanted: T, current: T | undefined, now: number): T {
  const { uid, creationTimestamp, generation } = current?.metadata ?? {
    uid: randomUUID(),
    creationTimestamp: formatTime(now),
    generation: 0,
  };
  const step = isSame(wanted.spec, current?.spec) ? 0 : 1;
  return { ...wanted, metadata: { ...wanted.metadata, uid, creationTimestamp, generation: generation + step } };
}

/** Makes this service the one that writes a kind: it answers others' calls to apply and delete, and compacts the table. */
export function serveResources<T extends Resource>(
  term: Responder,
  kind: Kind<T>,
  table: Table<T>,
  rules: ResourceRules<T> = {},
): void {
  const writer = new ResourceWriter(kind, table, rules, term.clock);
  if (kind.appliable) {
    const { mutex = new KeyedMutex() } = rules;
    term.handle(apiCalls.apply(kind), ({ resource, options }, sender) => {
      const wanted = decodeResource(kind, resource);
      const { metadata, status } = wanted;
      const claimed = [options.manager, kubeManager(status.source?.cluster ?? '')];
      requireOwnCluster(sender, titleOf(kind, metadata.namespace, metadata.name), claimed);
      const apply = (): Promise<WriteResult> => writer.apply(wanted, limitedFor(sender, options));
      return rules.lockKeyOf ? mutex.run(rules.lockKeyOf(wanted), apply) : apply();
    });
  }
  term.handle(apiCalls.delete(kind), ({ namespace, name, options }, sender) => {
    const owner = table.get(kind.key(namespace, name))?.status.managedBy ?? options.manager;
    requireOwnCluster(sender, titleOf(kind, namespace, name), [options.manager, owner]);
    return writer.delete(namespace, name, limitedFor(sender, options));
  });
  compact(term, table);
}

/** A bridge takes nothing over. */
const limitedFor = (sender: Identity, options: WriteOptions): WriteOptions =>
  clusterOf(sender) === undefined ? options : { ...options, takeOver: false };

/** Asks the kind's service to store the resource, which the caller has validated. */
export async function applyResource<T extends Resource>(
  bus: Bus,
  kind: Kind<T>,
  resource: T,
  options: Partial<WriteOptions> = {},
): Promise<WriteResult> {
  return call(bus, apiCalls.apply(kind), { resource: kind.codec.encode(resource), options: withDefaults(options) });
}

export async function deleteResource(
  bus: Bus,
  kind: Kind,
  { namespace, name }: { readonly namespace: string; readonly name: string },
  options: Partial<WriteOptions> = {},
): Promise<WriteResult> {
  return call(bus, apiCalls.delete(kind), { namespace, name, options: withDefaults(options) });
}

const withDefaults = (options: Partial<WriteOptions>): WriteOptions =>
  WriteOptions.create({ ...options, manager: options.manager ?? MANIFEST_MANAGER });

function decodeResource<T extends Resource>(kind: Kind<T>, bytes: Uint8Array): T {
  try {
    return kind.codec.decode(bytes);
  } catch (cause) {
    throw new MusterError('invalid', `the ${kind.name} does not decode`, { cause });
  }
}

class ResourceWriter<T extends Resource> {
  constructor(
    private readonly kind: Kind<T>,
    private readonly table: Table<T>,
    private readonly rules: ResourceRules<T>,
    private readonly clock: Clock,
  ) {}

  async apply(wanted: T, options: WriteOptions): Promise<WriteResult> {
    const key = this.#keyOf(wanted.metadata.namespace, wanted.metadata.name);
    const result = await this.#store(key, wanted, options);
    if (result.outcome !== 'unchanged') return result;
    // No compare-and-set has confirmed the table, which may lack a write that timed out, or an earlier leader's last.
    await this.table.confirm(key);
    return this.table.sequenceOf(key) === result.position ? result : this.#store(key, wanted, options);
  }

  async delete(namespace: string, name: string, options: WriteOptions): Promise<WriteResult> {
    const key = this.#keyOf(namespace, name);
    if (!this.table.has(key)) await this.table.confirm(key);
    const found = this.table.get(key);
    if (!found) throw new MusterError('not-found', `there is no ${titleOf(this.kind, namespace, name)}`);
    this.#checkTerms(found, found, options);
    await this.rules.beforeDelete?.(found, options);
    await this.table.update(key, (current) => {
      if (current) this.#checkTerms(found, current, options);
      return options.dryRun ? current : undefined;
    });
    return this.#result(key, 'deleted', found);
  }

  async #store(key: string, wanted: T, options: WriteOptions): Promise<WriteResult> {
    let result = { outcome: 'unchanged', resource: wanted };
    await this.table.update(key, (current) => {
      this.#checkTerms(wanted, current, options);
      const status = (current ?? this.kind.codec.create()).status;
      const owned = { ...wanted, status: { ...status, managedBy: options.manager, source: wanted.status.source } };
      const next = nextVersion(this.rules.complete?.(owned, current) ?? owned, current, this.clock.now());
      const resource = this.rules.admit?.(next, current, options) ?? next;
      result = { outcome: !current ? 'created' : isSame(resource, current) ? 'unchanged' : 'configured', resource };
      return options.dryRun ? current : resource;
    });
    return this.#result(key, result.outcome, result.resource);
  }

  #keyOf(namespace: string, name: string): string {
    if (isDnsSubdomain(name) && (this.kind.namespaced ? isDnsLabel(namespace) : namespace === '')) {
      return this.kind.key(namespace, name);
    }
    const title = JSON.stringify(titleOf(this.kind, namespace, name));
    throw new MusterError('invalid', `${title} is no valid name; use lower-case letters, digits and inner hyphens`);
  }

  #checkTerms({ metadata }: T, current: T | undefined, { manager, takeOver, resourceVersion }: WriteOptions): void {
    const title = titleOf(this.kind, metadata.namespace, metadata.name);
    if (resourceVersion !== '' && resourceVersion !== (current && this.table.versionOf(this.kind.keyOf(current)))) {
      const cause = current
        ? 'has changed since that resourceVersion; read it again, or'
        : 'does not exist, so it has no resourceVersion;';
      throw new MusterError('conflict', `${title} ${cause} leave that out`);
    }
    if (!current) return;
    const owner = current.status.managedBy;
    if (owner === manager || takeOver || this.rules.isUnowned?.(current)) return;
    throw new MusterError(
      'conflict',
      `${title} is managed by ${owner}, not by ${manager}; change it there, or use --take-over`,
    );
  }

  #result(key: string, outcome: string, resource: T): WriteResult {
    return { outcome, resource: this.kind.codec.encode(resource), position: this.table.sequenceOf(key) };
  }
}
