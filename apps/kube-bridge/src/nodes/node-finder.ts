import { SECOND } from '@muster/contracts/core';
import { pathOf, unlessMissing, type Informer } from '@muster/platform/kube';
import { Emitter, type Context } from '@muster/platform/runtime';
import { Reconciler } from '../reconciler.ts';
import type { Node } from './types.ts';

/** Finds the Node that a Machine refers to. It lasts as long as its context's scope. */
export class NodeFinder {
  /** Fires with a name for which `find` may have a new answer. */
  readonly changes = new Emitter<string>();
  /** Nodes of which the API server itself has said that they do not exist. */
  readonly #missing = new Set<string>();
  readonly #searches: Reconciler;

  constructor(
    private readonly context: Context,
    private readonly nodes: Informer<Node>,
    queueName: string,
  ) {
    this.#searches = new Reconciler(context, queueName, [nodes], (name) => this.#search(name));
    const forget = (name: string): void => {
      this.#missing.delete(name);
      this.changes.emit(name);
    };
    nodes.changes.on(context.scope, ({ key }) => forget(key));
    nodes.syncChanges.on(context.scope, () => [...this.#missing].forEach(forget));
  }

  /** `unsure` while the API server is asked: a Machine may hear of its Node before the watch does. */
  find(name: string): Node | 'missing' | 'unsure' {
    const node = this.nodes.get(name);
    if (node) return node;
    if (this.#missing.has(name)) return 'missing';
    this.#searches.add(name);
    return 'unsure';
  }

  /** Undefined only if the API server says that there is no such Node. */
  read(name: string, signal: AbortSignal): Promise<Node | undefined> {
    return this.nodes.api.read<Node>(pathOf(this.nodes, { name }), { signal }).catch(unlessMissing);
  }

  async #search(name: string): Promise<number | undefined> {
    if (this.nodes.get(name) || this.#missing.has(name)) return undefined;
    if (await this.read(name, this.context.scope.signal)) return SECOND;
    this.#missing.add(name);
    this.changes.emit(name);
    return undefined;
  }
}
