import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import type { HealthEvent } from '@muster/contracts';
import { isLooseDnsName, messageOf, SECOND } from '@muster/contracts/core';
import { Emitter, type Context, type Scope } from '@muster/platform/runtime';
import type { InstanceChange } from './view.ts';

const REFRESH_MS = 10 * SECOND;
const LONGEST_WAIT_MS = 2 * SECOND;

interface Name {
  readonly text: string;
  readonly scope: Scope;
  /** The latest change of each instance that has it as its address. */
  readonly users: Map<string, InstanceChange>;
  ip: string;
}

const isHostName = (address: string): boolean => isIP(address) === 0 && isLooseDnsName(address.replace(/\.$/, ''));

/** IPv4 comes first: a server with both kinds of address more often listens on that one. */
const lookUpAll = async (name: string): Promise<string[]> =>
  (await lookup(name, { all: true })).sort((a, b) => a.family - b.family).map(({ address }) => address);

/** Passes changes on with an IP address in place of a host name, for clients that resolve none. */
export class Resolver {
  readonly #names = new Map<string, Name>();
  readonly #nameOfInstance = new Map<string, Name>();
  readonly #untried = new Set<Name>();
  readonly #tries = new Emitter();

  constructor(
    private readonly context: Context,
    private readonly pass: (change: InstanceChange) => void,
    private readonly lookUp = lookUpAll,
  ) {}

  take(change: InstanceChange): void {
    const { key } = change;
    const address = change.current?.address ?? '';
    const former = this.#nameOfInstance.get(key);
    if (former && former.text !== address) this.#release(former, key);
    if (!isHostName(address)) return this.pass(change);
    const name = this.#names.get(address) ?? this.#add(address);
    name.users.set(key, change);
    this.#nameOfInstance.set(key, name);
    this.#passResolved(change);
  }

  /** Takes an instance as it was last given. A name that has yet to resolve gives no address. */
  resolved(instance: HealthEvent): HealthEvent {
    const name = this.#names.get(instance.address);
    return name ? { ...instance, address: name.ip } : instance;
  }

  /** Waits, though not for long, until each name has been looked up once. */
  async settle(): Promise<void> {
    await this.#tries.until(() => this.#untried.size === 0, this.context.clock.timeout(LONGEST_WAIT_MS));
  }

  #add(text: string): Name {
    const name: Name = { text, scope: this.context.scope.child(), users: new Map(), ip: '' };
    this.#names.set(text, name);
    this.#untried.add(name);
    void this.#follow(name);
    return name;
  }

  #release(name: Name, key: string): void {
    this.#nameOfInstance.delete(key);
    name.users.delete(key);
    if (name.users.size > 0) return;
    this.#names.delete(name.text);
    void name.scope.end();
  }

  async #follow(name: Name): Promise<void> {
    let isFailing = false;
    while (!name.scope.isOver()) {
      try {
        const ips = await this.lookUp(name.text);
        isFailing = false;
        if (!ips.includes(name.ip)) {
          name.ip = ips[0] ?? '';
          for (const change of name.users.values()) this.#passResolved(change);
        }
      } catch (error) {
        const facts = { address: name.text, reason: messageOf(error) };
        if (!isFailing) this.context.log.warn(facts, "cannot resolve a workload's address; trying again");
        isFailing = true;
      }
      if (this.#untried.delete(name)) this.#tries.emit();
      await name.scope.sleep(name.ip === '' ? SECOND : REFRESH_MS);
    }
  }

  #passResolved(change: InstanceChange): void {
    this.pass({ ...change, current: change.current && this.resolved(change.current) });
  }
}
