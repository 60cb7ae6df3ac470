import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '@muster/contracts/core';
import type { Client, Staleness } from '@muster/sdk/client';
import { tell } from './output/print.ts';
import { age } from './output/values.ts';

const POLL_MS = 2 * SECOND;

/** Warns of each thing that is out of date, once however many answers say so. */
export class StaleWarnings {
  readonly #told = new Map<string, Staleness>();

  get all(): Staleness[] {
    return [...this.#told.values()];
  }

  readonly warn = (staleness: Staleness): void => {
    const { message, since } = staleness;
    if (!this.#told.has(message)) tell(`warning: ${message} (${age(since, Date.now())} ago)`);
    this.#told.set(message, staleness);
  };

  /** For a command that follows a stream, on which an outage looks like calm. It keeps no process alive. */
  async follow(client: Client): Promise<never> {
    for (;;) {
      // The stream reports a gateway that is away.
      const current = await client.stale().catch(() => this.all);
      const wasStale = this.#told.size > 0;
      current.forEach(this.warn);
      if (wasStale && current.length === 0) {
        this.#told.clear();
        tell('note: everything is current again');
      }
      await sleep(POLL_MS, undefined, { ref: false });
    }
  }
}
