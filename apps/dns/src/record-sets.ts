// The records of one name, kept up one instance at a time. `change` is 1 when an instance comes and -1 when it goes.
import { isIP } from 'node:net';
import { TYPES } from './query.ts';
import {
  addressRecord,
  encodeAnswer,
  encodeRecord,
  labelOfAddress,
  labelOfAddresses,
  type Encoded,
} from './records.ts';

const HEAVIEST = 0xffff;

/** A DNS name, that is neither a socket nor has a label too long for a message. */
export const isHostName = (address: string): boolean => /^([\w-]{1,63}(\.|$))+$/.test(address) && isIP(address) === 0;

/** Items that several instances may share. One lasts until the last of those has gone. */
class Shared<Item> {
  /** In no order. */
  readonly items: Item[] = [];
  readonly #entries = new Map<string, { readonly item: Item; users: number; place: number }>();
  readonly #keys: string[] = [];

  count(key: string, change: number, make: () => Item): Item {
    let entry = this.#entries.get(key);
    if (!entry) {
      this.#entries.set(key, (entry = { item: make(), users: 0, place: this.#keys.push(key) - 1 }));
      this.items.push(entry.item);
    }
    if ((entry.users += change) > 0) return entry.item;
    this.#entries.delete(key);
    const lastKey = this.#keys.pop() ?? '';
    const last = this.#entries.get(lastKey);
    this.items.pop();
    if (last) [this.items[entry.place], this.#keys[entry.place], last.place] = [last.item, lastKey, entry.place];
    return entry.item;
  }
}

export class AddressRecords {
  readonly #v4 = new Shared<Encoded>();
  readonly #v6 = new Shared<Encoded>();
  readonly #aliases = new Shared<Encoded>();

  constructor(private readonly ttl: number) {}

  count(address: string, change: number): this {
    const { ttl } = this;
    const family = isIP(address);
    const record = (): Encoded => ({
      bytes: encodeAnswer(
        family === 0 ? { name: '.', type: 'CNAME', ttl, data: address } : addressRecord(address, ttl),
      ),
    });
    if (family === 4) this.#v4.count(address, change, record);
    else if (family === 6) this.#v6.count(labelOfAddress(address), change, record);
    else if (isHostName(address)) this.#aliases.count(address, change, record);
    return this;
  }

  of(type: number): readonly Encoded[] {
    const [v4, v6, aliases] = [this.#v4.items, this.#v6.items, this.#aliases.items];
    // An alias cannot stand beside addresses, and a name has only one.
    if (v4.length + v6.length > 0) return type === TYPES.A ? v4 : type === TYPES.AAAA ? v6 : [];
    const alias = aliases[Math.floor(Math.random() * aliases.length)];
    return alias && [TYPES.A, TYPES.AAAA, TYPES.CNAME].includes(type) ? [alias] : [];
  }
}

/** An SRV record. It is encoded when it is asked for, since its weight is relative to the heaviest. */
class Endpoint implements Encoded {
  weight = 0;
  #encoded: Readonly<{ weight: number; bytes: Buffer }> | undefined;

  constructor(
    private readonly all: ServiceRecords,
    private readonly target: string,
    private readonly port: number,
    readonly additionals: readonly Buffer[],
  ) {}

  get bytes(): Buffer {
    const { target, port, all } = this;
    const weight = Math.max(1, Math.round((this.weight * HEAVIEST) / all.heaviest));
    if (this.#encoded?.weight === weight) return this.#encoded.bytes;
    const bytes = encodeAnswer({ name: '.', type: 'SRV', ttl: all.ttl, data: { priority: 1, weight, port, target } });
    this.#encoded = { weight, bytes };
    return bytes;
  }
}

export class ServiceRecords {
  readonly #endpoints = new Shared<Endpoint>();
  readonly #additionals = new Shared<Buffer[]>();
  /** Undefined after a change that may have moved it. */
  #heaviest: number | undefined;

  constructor(
    readonly ttl: number,
    private readonly domain: string,
  ) {}

  get heaviest(): number {
    return (this.#heaviest ??= this.#endpoints.items.reduce((most, { weight }) => Math.max(most, weight), HEAVIEST));
  }

  count(addresses: readonly string[], port: number, weight: number, change: number): void {
    const [first = ''] = addresses;
    const isName = isHostName(first);
    const target = isName ? first.toLowerCase() : `${labelOfAddresses(addresses)}.addr.${this.domain}`;
    const additionals = this.#additionals.count(target, change, () =>
      isName ? [] : addresses.map((address) => encodeRecord(addressRecord(address, this.ttl, target))),
    );
    const endpoint = this.#endpoints.count(
      `${target}:${port}`,
      change,
      () => new Endpoint(this, target, port, additionals),
    );
    if (Math.max(endpoint.weight, (endpoint.weight += change * weight)) > HEAVIEST) this.#heaviest = undefined;
  }

  of(): readonly Encoded[] {
    return this.#endpoints.items;
  }
}
