import { hasCode, messageOf, MusterError, SECOND } from '@muster/contracts/core';
import { Informers, keyOf, KubeApi, nameIn, type Informer } from '@muster/platform/kube';
import { Emitter, type Context, type Scope } from '@muster/platform/runtime';
import { SECRETS } from '../core-types.ts';
import { NodeFinder } from '../nodes/node-finder.ts';
import { NODES, type Node } from '../nodes/types.ts';
import { Reachability } from '../repairs/reachability.ts';
import { toGrantSecrets } from '../rights.ts';
import { readKubeConfig } from './kubeconfig.ts';

/** Watching Secrets would take the right to list them all. */
const REREAD_MS = 30 * SECOND;
const REREAD_WHILE_CUT_OFF_MS = 2 * SECOND;

interface Connection {
  readonly kubeconfig: string;
  readonly scope: Scope;
  readonly nodes: Informer<Node>;
  readonly finder: NodeFinder;
}

/** The one watch on a workload cluster's Nodes. It lasts as long as its context's scope. */
export class WorkloadCluster {
  /** Fires with a Node's name. */
  readonly nodeChanges = new Emitter<string>();
  readonly reachability: Reachability;
  #connection: Connection | undefined;
  #secretProblem = 'its kubeconfig has not been read yet';

  constructor(
    private readonly context: Context,
    private readonly management: KubeApi,
    /** The Cluster's. */
    private readonly key: string,
  ) {
    this.reachability = new Reachability(context.scope);
    this.#followSecret().catch(context.exit);
  }

  /** Why its Nodes are not known. */
  get problem(): string | undefined {
    return this.#connection ? this.#connection.nodes.problem : this.#secretProblem;
  }

  find(name: string): Node | 'missing' | 'unsure' {
    return this.#connection?.finder.find(name) ?? 'unsure';
  }

  /** Undefined only if the API server says that there is no such Node. */
  async read(name: string, signal: AbortSignal): Promise<Node | undefined> {
    if (!this.#connection) throw new MusterError('unavailable', this.#secretProblem);
    return this.#connection.finder.read(name, signal);
  }

  async #followSecret(): Promise<void> {
    const { scope } = this.context;
    for (let readAt = -Infinity; !scope.isOver(); await scope.sleep(REREAD_WHILE_CUT_OFF_MS)) {
      if (this.problem === undefined && scope.clock.monotonic() < readAt + REREAD_MS) continue;
      readAt = scope.clock.monotonic();
      const before = this.problem;
      await this.#readSecret();
      if (this.problem !== before && this.reachability.staleSince !== undefined) this.reachability.changes.emit();
    }
  }

  async #readSecret(): Promise<void> {
    const { namespace, name } = nameIn(this.key);
    const place = { namespace, name: `${name}-kubeconfig` };
    try {
      const secret = await this.management.get<{ data?: { value?: string } }>(SECRETS, place);
      const value = secret?.data?.value;
      if (!value) throw new MusterError('invalid', `${secret ? 'its key "value"' : 'it'} is missing; create it`);
      if (value !== this.#connection?.kubeconfig) this.#connect(value);
    } catch (error) {
      const reason = hasCode(error, 'forbidden')
        ? `the bridge may not get it; ${toGrantSecrets(namespace)}`
        : messageOf(error);
      this.#secretProblem = `cannot use the Secret ${keyOf(place)}: ${reason}`;
      if (hasCode(error, 'invalid')) this.#disconnect();
    }
  }

  #connect(kubeconfig: string): void {
    const config = readKubeConfig(Buffer.from(kubeconfig, 'base64').toString());
    this.#disconnect();
    const scope = this.context.scope.child();
    try {
      const nodes = new Informers(new KubeApi({ ...this.context, scope }, config), scope).of(NODES);
      const finder = new NodeFinder({ ...this.context, scope }, nodes, `find-nodes-${this.key}`);
      this.#connection = { kubeconfig, scope, nodes, finder };
      finder.changes.on(scope, (name) => nodes.synced && this.nodeChanges.emit(name));
      nodes.syncChanges.on(scope, () => this.reachability.set(nodes.synced));
    } catch (error) {
      void scope.end();
      throw error;
    }
  }

  #disconnect(): void {
    void this.#connection?.scope.end();
    this.#connection = undefined;
    this.reachability.set(false);
  }
}
