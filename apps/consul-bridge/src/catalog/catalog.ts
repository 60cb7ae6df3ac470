import { backoff, isSame, messageOf, MINUTE, SECOND } from '@muster/contracts/core';
import { WorkQueue } from '@muster/platform/runtime';
import type { Bridge } from '../bridge.ts';
import { ConsulRefusal } from '../consul/client.ts';
import { Groups } from '../groups.ts';
import { CatalogCache, pauseAfterAudit, type HeldNode } from './cache.ts';
import type { Service } from './entries.ts';
import type { Listing } from './listing.ts';
import { Orphans } from './orphans.ts';
import { planNode, type Plan, type Write } from './plan.ts';
import { Transactions } from './transactions.ts';
import { deregister, fitsTransactions, register, transact, transactRemoval } from './writer.ts';

/** Enough to fill every transaction in flight. */
const NODES_AT_ONCE = 512;

type Refusal = Readonly<{ services: readonly Service[]; reason: string; failures: number; retryAt: number }>;

const servicesOf = (listing: Listing | undefined): Service[] => listing?.instances.map(({ service }) => service) ?? [];

/** The managed path: keeps workloads in Consul's catalog, on nodes that no agent stands for. It works node by node. */
export class Catalog {
  readonly #listings = new Groups<Listing>(({ node }) => node.Node);
  /** By the workload's key. */
  readonly #refusals = new Map<string, Refusal>();
  /** Nodes on which a transaction has failed, so that plain calls must find out why. */
  readonly #failedNodes = new Set<string>();
  readonly #cache: CatalogCache;
  readonly #transactions: Transactions;
  readonly #orphans: Orphans;
  readonly #queue: WorkQueue;
  #whyNotReady: string | undefined = 'the catalog has not been read yet';

  constructor(private readonly bridge: Bridge) {
    const { term, servers, exports } = bridge;
    this.#cache = new CatalogCache(servers, (listed) => bridge.names.learn(listed));
    this.#transactions = new Transactions(servers);
    const reconcile = (name: string): Promise<number | undefined> =>
      this.#reconcile(name).catch((error: unknown) => {
        // A write that failed may have taken effect.
        this.#cache.invalidate(name);
        throw error;
      });
    this.#queue = new WorkQueue(term, 'consul-nodes', reconcile, NODES_AT_ONCE);
    this.#orphans = new Orphans(bridge, this.#queue);
    exports.follow(term, ({ key, previous, current }) => {
      const nodes = this.#listings.replace(key, previous?.listing, current?.listing);
      if (!isSame(this.#refusals.get(key)?.services, servicesOf(current?.listing))) this.#refusals.delete(key);
      if (this.#cache.isLoaded) for (const name of nodes) this.#queue.add(name);
    });
    new WorkQueue(term, 'consul-audit', () => this.#audit()).add('catalog');
  }

  get whyNotReady(): string | undefined {
    return this.bridge.term.scope.isOver() ? undefined : this.#whyNotReady;
  }

  async #audit(): Promise<number> {
    const { term, settings } = this.bridge;
    const [start, isFirst] = [term.clock.monotonic(), !this.#cache.isLoaded];
    const differing = await this.#cache.audit().catch((error: unknown) => {
      this.#whyNotReady = messageOf(error);
      throw error;
    });
    if (this.#whyNotReady !== undefined) term.log.info("following Consul's catalog");
    this.#whyNotReady = undefined;
    for (const name of [...(isFirst ? this.#listings.names() : []), ...differing]) this.#queue.add(name);
    return pauseAfterAudit(term.clock.monotonic() - start, settings.auditInterval);
  }

  async #reconcile(name: string): Promise<number | undefined> {
    const mayTransact = (plan: Plan): boolean => !this.#failedNodes.has(name) && fitsTransactions(plan);
    let held = this.#cache.get(name);
    let plan = held && this.#plan(name, held);
    // What no transaction guards must rest on a read of just now.
    if (!held || !plan || !mayTransact(plan)) {
      held = await this.#cache.read(name);
      plan = this.#plan(name, held);
    }
    const isDone = await (mayTransact(plan) ? this.#transact(name, held, plan) : this.#callPlainly(name, plan));
    if (!isDone) return 0;

    let retryAt = Infinity;
    for (const [key, problem] of plan.problems) {
      if (!this.#listings.of(name).has(key)) continue;
      this.bridge.problems.set(key, problem);
      if (problem === undefined) this.#refusals.delete(key);
      retryAt = Math.min(retryAt, this.#refusals.get(key)?.retryAt ?? Infinity);
    }
    return retryAt === Infinity ? undefined : Math.max(retryAt - this.bridge.term.clock.monotonic(), SECOND);
  }

  #plan(name: string, held: HeldNode): Plan {
    return planNode({
      ownership: this.bridge.settings,
      held,
      listings: this.#listings.of(name),
      refusalOf: (key) => {
        const refusal = this.#refusals.get(key);
        return refusal && this.bridge.term.clock.monotonic() < refusal.retryAt ? refusal.reason : undefined;
      },
      mayRemove: (service) => this.#orphans.mayRemove(name, service),
    });
  }

  /** False if the node needs another pass. */
  async #transact(name: string, held: HeldNode, { writes, removals }: Plan): Promise<boolean> {
    // The first write creates the node, which the others need.
    const batch = held.node ? writes : writes.slice(0, 1);
    const outcomes = await settle([
      ...batch.flatMap(({ node, instances }) =>
        instances.map((each) => transact(this.#transactions, held, node, each)),
      ),
      ...removals.map((each) => transactRemoval(this.#transactions, held, name, each)),
    ]);
    this.#cache.set(name, held);
    if (outcomes.includes(false)) this.#failedNodes.add(name);
    return !outcomes.includes(false) && batch.length === writes.length;
  }

  /** False if the node needs another pass. */
  async #callPlainly(name: string, { writes, removals, removesNode }: Plan): Promise<boolean> {
    const ids = removesNode ? [undefined] : removals.map(({ service }) => service.ID);
    await settle(ids.map((id) => deregister(this.bridge.servers, name, id)));
    const outcomes = await settle(writes.map((write) => this.#register(name, write)));
    this.#failedNodes.delete(name);
    // Their answers do not give the new indexes.
    if (ids.length + writes.length > 0) this.#cache.invalidate(name);
    return !outcomes.includes(false);
  }

  async #register(name: string, write: Write): Promise<boolean> {
    const { key, checksOnly } = write;
    const listed = (): Service[] => servicesOf(this.#listings.of(name).get(key));
    const services = listed();
    try {
      await register(this.bridge.servers, write);
      return true;
    } catch (error) {
      if (!(error instanceof ConsulRefusal)) throw error;
      const reason = `Consul refused it: ${error.reason}`;
      this.bridge.problems.set(key, reason);
      if (checksOnly) throw error;
      const failures = (this.#refusals.get(key)?.failures ?? 0) + 1;
      const retryAt = this.bridge.term.clock.monotonic() + backoff(failures, SECOND, 5 * MINUTE);
      if (isSame(services, listed())) this.#refusals.set(key, { services, reason, failures, retryAt });
      return false;
    }
  }
}

/** Waits for all before it fails, so that no write of one pass can overtake those of the next. */
async function settle<T>(tasks: readonly Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(tasks);
  return Promise.all(tasks);
}
