import type { Scope } from '@muster/platform/runtime';
import { Pool } from 'undici';
import { addressOf, hostName, hostOf, serviceOf, workloadName, workloadsOn } from './layout.ts';
import type { Side } from './load.ts';
import { Sightings } from './sightings.ts';

const PORT = 8080;
/** A transaction holds at most 64 operations. */
export const HOSTS_PER_TRANSACTION = 6;
const FAILING = /"CheckID":"w-(\d+)/g;

/**
 * The fleet in Consul's catalog, by its fastest routes. A host is a node, and sends what an agent of Muster's would
 * send: its workloads in one transaction, then a request for each change. There are no client agents, and no gossip.
 */
export class ConsulFleet implements Side {
  /** By which it makes a change. */
  route: 'txn' | 'catalog/register' = 'txn';
  readonly #pool: Pool;
  readonly #failing: Uint8Array;
  readonly #sightings: Sightings;
  #awaited: number[] = [];

  constructor(
    scope: Scope,
    url: string,
    private readonly workloads: number,
  ) {
    this.#pool = new Pool(url);
    this.#failing = new Uint8Array(workloads);
    this.#sightings = new Sightings(this.#failing);
    scope.defer(() => this.#pool.destroy());
  }

  /** Starts the subscriber. One blocking query for the failing checks sees every change, and its answer stays short. */
  watch(scope: Scope): void {
    this.#follow().catch((error: unknown) => {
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

  async change(workloads: readonly number[]): Promise<void> {
    const written = this.write(workloads);
    const seen = this.#sightings.of(workloads);
    this.#awaited.push(...workloads);
    // A refusal ends the wait, and an acknowledgement does not.
    await Promise.race([seen, written.then(() => seen)]);
  }

  /** Makes a change, and waits only for its acknowledgement. */
  write(workloads: readonly number[]): Promise<void> {
    for (const index of workloads) this.#failing[index] = this.#failing[index] ? 0 : 1;
    const checks = workloads.map((index) => this.#checkOf(index));
    if (this.route === 'txn')
      return this.#put(
        'txn',
        checks.map((Check) => ({ Check: { Verb: 'set', Check } })),
      );
    return this.#put('catalog/register', { Node: checks[0]?.Node, SkipNodeUpdate: true, Checks: checks });
  }

  async listFailing(): Promise<number[]> {
    return (await this.#askFailing('')).failing;
  }

  #checkOf(index: number): Record<'Node' | 'CheckID' | 'Name' | 'ServiceID' | 'Status' | 'Output', string> {
    const [Status, Output] = this.#failing[index] ? ['critical', 'HTTP 503'] : ['passing', 'HTTP 200'];
    const ServiceID = workloadName(index);
    return { Node: hostName(hostOf(index)), CheckID: `${ServiceID}/ready`, Name: 'ready', ServiceID, Status, Output };
  }

  async #put(path: string, body: object): Promise<void> {
    const response = await this.#pool.request({ method: 'PUT', path: `/v1/${path}`, body: JSON.stringify(body) });
    const text = await response.body.text();
    if (response.statusCode !== 200) throw new Error(`Consul refused ${path}: ${text}`);
  }

  async #askFailing(query: string): Promise<{ failing: number[]; index: string }> {
    const { headers, body } = await this.#pool.request({ method: 'GET', path: `/v1/health/state/critical?${query}` });
    const failing = Array.from((await body.text()).matchAll(FAILING), ([, index]) => Number(index));
    return { failing, index: String(headers['x-consul-index']) };
  }

  async #follow(): Promise<never> {
    for (let known = '0'; ;) {
      const { failing, index } = await this.#askFailing(`stale&wait=1m&index=${known}`);
      const listed = new Set(failing);
      known = index;
      this.#awaited = this.#awaited.filter((awaited) => !this.#sightings.see(awaited, listed.has(awaited)));
    }
  }
}
