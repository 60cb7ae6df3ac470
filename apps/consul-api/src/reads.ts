import { isDnsLabel, MusterError, type Texts } from '@muster/contracts/core';
import {
  blockingIn,
  describeSelf,
  isQueryRoute,
  isRead,
  noSuchRoute,
  requireLocal,
  type Target,
} from '@muster/domain/consul/api';
import { requireNamespace, requireRole, type Caller } from '@muster/domain/model';
import type { Context } from '@muster/platform/runtime';
import { jsonAnswer, type Answer } from '@muster/views/consul';
import type { Fleet } from './fleet.ts';
import type { Result, Waiter } from './result.ts';
import { Results } from './results.ts';

export interface Read {
  readonly target: Target;
  /** Throws if the caller is not known. */
  identify(): Caller;
  /** For a read that names none. */
  readonly namespace?: string;
  /** In place of its `wait`. */
  readonly waitMs?: number;
  onDeparture?(listener: () => void): void;
}

type Settings = Readonly<{ datacenter: string; defaultNamespace: string; host: string }>;

/** Consul names a server by its port for Raft. */
const RAFT_PORT = 8300;

/** Answers the reads of Consul's API, whether they come by HTTP or from an agent. */
export class Reads {
  readonly #results: Results;
  #outOfStepSince: number | undefined;

  constructor(
    private readonly context: Context,
    private readonly fleet: Fleet,
    private readonly settings: Settings,
    private readonly isLoaded: () => boolean,
  ) {
    const { watch } = fleet;
    this.#results = new Results(context, fleet);
    watch.changes.on(context.scope, () => {
      this.#outOfStepSince = watch.synced ? undefined : (this.#outOfStepSince ?? context.clock.monotonic());
    });
  }

  get isInStep(): boolean {
    return this.isLoaded() && this.fleet.watch.synced;
  }

  /** Has all who wait answered, so that they turn to another replica. */
  release(): void {
    this.#results.wakeAll();
  }

  /** `isUnchanged` if it has waited in vain. */
  async answer(read: Read): Promise<Answer & { isUnchanged?: boolean }> {
    const { target } = read;
    const { route, parameters } = target;
    if (!isRead(route)) throw noSuchRoute(target);
    requireLocal(parameters, this.settings.datacenter);
    if (!this.isLoaded()) throw new MusterError('unavailable', 'consul-api is still reading the store; try again');
    // Clients ask for these to see whether Consul is up, and Consul wants no token for them.
    if (route.startsWith('status/')) return jsonAnswer(this.#constantOf(route));
    const namespace = this.#namespaceOf(read);
    if (!isQueryRoute(route)) return jsonAnswer(this.#constantOf(route));

    const { index, waitMs } = blockingIn(parameters);
    const { watch } = this.fleet;
    if (parameters.has('consistent')) await watch.reach(await watch.lastSequence());
    let result = await this.#results.get(namespace, target);
    if (index === 0) return { body: result.body, headers: this.#headersOf(result.index) };

    const waiter: Waiter = { index, wake: () => undefined };
    const isUnchanged = !result.hasNewsFor(waiter) && !(await this.#wait(result, waiter, read.waitMs ?? waitMs, read));
    // It may have outlasted its token.
    read.identify();
    if (!waiter.isCurrent) result = await this.#results.get(namespace, target);
    if (result.index < index && !watch.synced)
      throw new MusterError(
        'unavailable',
        'this replica is behind that index, as it cannot reach the store; ask another',
      );
    const given = isUnchanged && waiter.isCurrent ? index : result.index;
    return { body: result.body, headers: this.#headersOf(given), isUnchanged: given === index };
  }

  /** False if the time ran out. Consul adds up to a sixteenth, so that clients do not all return at once. */
  #wait({ waiters }: Result, waiter: Waiter, waitMs: number, read: Read): Promise<boolean> {
    return new Promise((resolve) => {
      const end = (isWoken: boolean): void => {
        cancel();
        waiters.delete(waiter);
        resolve(isWoken);
      };
      const cancel = this.context.clock.after(waitMs * (1 + Math.random() / 16), () => end(false));
      waiter.wake = () => end(true);
      waiters.add(waiter);
      read.onDeparture?.(() => end(false));
    });
  }

  #namespaceOf({ target, namespace: usual, ...read }: Read): string {
    const caller = read.identify();
    const own = caller.namespaces.length === 1 ? caller.namespaces[0] : undefined;
    const namespace = target.parameters.get('ns') || (own ?? usual ?? this.settings.defaultNamespace);
    if (!isDnsLabel(namespace))
      throw new MusterError('invalid', `ns: ${JSON.stringify(namespace)} is not a namespace; name one`);
    requireRole('reader', 'read the catalog', caller);
    requireNamespace(namespace, caller);
    return namespace;
  }

  #constantOf(route: string): unknown {
    const { datacenter, host } = this.settings;
    const leader = `${host}:${RAFT_PORT}`;
    if (route === 'status/leader') return leader;
    if (route === 'status/peers') return [leader];
    if (route === 'catalog/datacenters') return [datacenter];
    return describeSelf(datacenter, 'muster', host, true);
  }

  #headersOf(index: number): Texts {
    const since = this.#outOfStepSince;
    return {
      'X-Consul-Index': String(index),
      'X-Consul-KnownLeader': String(since === undefined),
      'X-Consul-LastContact': String(since === undefined ? 0 : Math.round(this.context.clock.monotonic() - since)),
      'X-Consul-Effective-Consistency': 'stale',
    };
  }
}
