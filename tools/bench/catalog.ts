import type { Scope } from '@muster/platform/runtime';
import { Pool } from 'undici';
import { addressOf, hostName, hostOf, serviceOf, workloadName, workloadsOn } from './layout.ts';
import type { Side } from './load.ts';

const PORT = 8080;

/**
 * The fleet in Consul's catalog, by its fastest routes. A host is a node, and sends what an agent of Muster's would
 * send: its workloads in one transaction, then a request for each change. There are no client agents, and no gossip.
 */
export class ConsulFleet implements Side {
  /** The route that changes take. */
  route: 'catalog/register' | 'txn' = 'catalog/register';
  readonly #pool: Pool;
  readonly #failing = new Set<number>();
  /** By check. */
  readonly #waiters = new Map<string, { isFailing: boolean; resolve: () => void }>();

  constructor(
    scope: Scope,
    url: string,
    private readonly workloads: number,
  ) {
    this.#pool = new Pool(url);
    scope.defer(() => this.#pool.destroy());
    this.#watch().catch((error: unknown) => {
      if (!scope.isOver()) throw error;
    });
  }

  /** This counts at its acknowledgement: a query that saw it would list a whole service, and slow Consul down. */
  async register(host: number): Promise<void> {
    const Node = hostName(host);
    const operations = workloadsOn(host, this.workloads).flatMap((index) => {
      const [ID, name] = [workloadName(index), serviceOf(index)];
      const Service = { ID, Service: name, Address: addressOf(index), Port: PORT, Meta: { app: name } };
      return [{ Service: { Verb: 'set', Node, Service } }, { Check: { Verb: 'set', Check: this.#checkOf(index) } }];
    });
    await this.#put('txn', [{ Node: { Verb: 'set', Node: { Node, Address: addressOf(host) } } }, ...operations]);
  }

  async change(index: number): Promise<void> {
    if (!this.#failing.delete(index)) this.#failing.add(index);
    const Check = this.#checkOf(index);
    const isFailing = this.#failing.has(index);
    const seen = new Promise<void>((resolve) => this.#waiters.set(Check.CheckID, { isFailing, resolve }));
    const written =
      this.route === 'txn'
        ? this.#put('txn', [{ Check: { Verb: 'set', Check } }])
        : this.#put('catalog/register', { Node: Check.Node, SkipNodeUpdate: true, Check });
    // A refusal ends the wait, and an acknowledgement does not.
    await Promise.race([seen, written.then(() => seen)]);
  }

  #checkOf(index: number): Record<'Node' | 'CheckID' | 'Name' | 'ServiceID' | 'Status' | 'Output', string> {
    const [Status, Output] = this.#failing.has(index) ? ['critical', 'HTTP 503'] : ['passing', 'HTTP 200'];
    const ServiceID = workloadName(index);
    return { Node: hostName(hostOf(index)), CheckID: `${ServiceID}/ready`, Name: 'ready', ServiceID, Status, Output };
  }

  async #put(path: string, body: object): Promise<void> {
    const response = await this.#pool.request({ method: 'PUT', path: `/v1/${path}`, body: JSON.stringify(body) });
    const text = await response.body.text();
    if (response.statusCode !== 200) throw new Error(`Consul refused ${path}: ${text}`);
  }

  /** One blocking query for the failing checks sees every change, and its answer stays short. */
  async #watch(): Promise<never> {
    for (let index = '0'; ;) {
      const path = `/v1/health/state/critical?stale&wait=1m&index=${index}`;
      const { headers, body } = await this.#pool.request({ method: 'GET', path });
      const failing = new Set(((await body.json()) as { CheckID: string }[]).map(({ CheckID }) => CheckID));
      index = String(headers['x-consul-index']);
      for (const [check, { isFailing, resolve }] of this.#waiters) {
        if (failing.has(check) !== isFailing) continue;
        this.#waiters.delete(check);
        resolve();
      }
    }
  }
}
