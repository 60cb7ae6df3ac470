import { ConsulRefusal, type ConsulClient } from '../consul/client.ts';
import type { StoredService } from './entries.ts';

/** The limit of Consul 1.7. */
const MOST_OPERATIONS = 64;
const IN_FLIGHT = 8;

type Result = Readonly<{ Service?: StoredService }>;

interface Entry {
  readonly operations: readonly object[];
  readonly resolve: (results: readonly Result[] | undefined) => void;
  readonly reject: (error: unknown) => void;
}

/** Packs small changes into few transactions. One that Consul turns down takes no other with it. */
export class Transactions {
  readonly #waiting: Entry[] = [];
  #senders = 0;

  constructor(private readonly client: ConsulClient) {}

  /** All or none of the operations take effect. Gives the whole transaction's results, or undefined for none. */
  run(operations: readonly object[]): Promise<readonly Result[] | undefined> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ operations, resolve, reject });
      if (this.#senders === IN_FLIGHT) return;
      this.#senders++;
      setImmediate(() => void this.#drain());
    });
  }

  async #drain(): Promise<void> {
    while (this.#waiting.length > 0) {
      let total = 0;
      const overflow = this.#waiting.findIndex(({ operations }) => (total += operations.length) > MOST_OPERATIONS);
      await this.#send(this.#waiting.splice(0, overflow < 0 ? Infinity : overflow));
    }
    this.#senders--;
  }

  async #send(entries: readonly Entry[]): Promise<void> {
    try {
      const operations = entries.flatMap((entry) => entry.operations);
      const { Results } = await this.client.put<{ Results: Result[] | null }>('txn', operations);
      for (const { resolve } of entries) resolve(Results ?? []);
    } catch (error) {
      if (!(error instanceof ConsulRefusal)) return entries.forEach(({ reject }) => reject(error));
      if (entries.length === 1) return entries[0]?.resolve(undefined);
      // Not every refusal names the operation, but halving finds it.
      const half = entries.length >> 1;
      await Promise.all([this.#send(entries.slice(0, half)), this.#send(entries.slice(half))]);
    }
  }
}
