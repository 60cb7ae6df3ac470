import type { HealthEvent } from '@muster/contracts';
import { backoff, messageOf, SECOND } from '@muster/contracts/core';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { ApiError, type Api } from './api.ts';
import { Fleet } from './fleet.ts';
import { sleep } from './waiting.ts';

/** The gateway sends a comment every 10 s. */
const LONGEST_SILENCE_MS = 25 * SECOND;
/** However fast changes come, the page is drawn no more often than this. */
const DRAW_MS = 100;
/** How long reading may keep the page from input. */
const TURN_MS = 8;

/** The fleet, kept current through the page's one stream. It uses fetch, since EventSource cannot send a token. */
export class FleetStream {
  /** Undefined until the first snapshot is whole. Through an outage or a new snapshot it is what was last known. */
  fleet: Fleet | undefined;
  /** A snapshot that is still arriving. */
  incoming: Fleet | undefined;
  isLive = false;
  outage: { readonly since: number; readonly reason: string } | undefined;
  #cursor = '';
  #isDrawDue = false;

  constructor(
    private readonly api: Pick<Api, 'open'>,
    private readonly draw: () => void,
  ) {}

  /** Reconnects until the signal aborts. A later call goes on where this one stopped. */
  async follow(signal: AbortSignal): Promise<void> {
    let failures = 0;
    for (;;) {
      this.isLive = false;
      this.#changed();
      const reason = await this.#read(signal, () => (failures = 0)).then(
        () => 'the gateway closed the connection',
        (error: unknown) => (error instanceof ApiError ? messageOf(error) : 'the connection to the gateway broke'),
      );
      if (signal.aborted) return;
      this.isLive = false;
      this.outage = { since: this.outage?.since ?? Date.now(), reason };
      this.#changed();
      await sleep(backoff(++failures, 250, 4 * SECOND), signal);
    }
  }

  async #read(until: AbortSignal, onSynced: () => void): Promise<void> {
    const connection = new AbortController();
    const signal = AbortSignal.any([until, connection.signal]);
    const hangUp = (): void => connection.abort();
    let watchdog = setTimeout(hangUp, LONGEST_SILENCE_MS);
    try {
      const { body } = await this.api.open(`v1/events?cursor=${encodeURIComponent(this.#cursor)}`, { signal });
      if (this.#cursor === '') this.incoming = new Fleet();
      const parser = createParser({
        onEvent: (message) => {
          this.#take(message);
          if (message.event === 'synced') onSynced();
        },
      });
      let turnBegan = performance.now();
      for await (const text of textOf(body)) {
        signal.throwIfAborted();
        clearTimeout(watchdog);
        watchdog = setTimeout(hangUp, LONGEST_SILENCE_MS);
        parser.feed(text);
        if (performance.now() - turnBegan < TURN_MS) continue;
        await sleep(0, signal);
        turnBegan = performance.now();
      }
    } finally {
      clearTimeout(watchdog);
      hangUp();
    }
  }

  #take({ event, id, data }: EventSourceMessage): void {
    if (event === 'reset') {
      this.incoming = new Fleet();
      this.isLive = false;
    } else if (event === 'health') {
      (this.incoming ?? this.fleet)?.apply(JSON.parse(data) as HealthEvent);
    } else if (event === 'synced') {
      this.fleet = this.incoming ?? this.fleet;
      this.incoming = this.outage = undefined;
      this.isLive = true;
    }
    // Half a snapshot cannot be resumed.
    this.#cursor = this.incoming ? '' : (id ?? this.#cursor);
    this.#changed();
  }

  #changed(): void {
    if (this.#isDrawDue) return;
    this.#isDrawDue = true;
    setTimeout(() => {
      this.#isDrawDue = false;
      this.draw();
    }, DRAW_MS);
  }
}

/** A browser that has fallen behind hands over megabytes at once, so this cuts them into pieces. */
async function* textOf(body: Response['body']): AsyncGenerator<string> {
  const piece = 2 ** 16;
  const decoder = new TextDecoder();
  const reader = body?.getReader();
  for (let next = await reader?.read(); next?.value; next = await reader?.read()) {
    for (let at = 0; at < next.value.length; at += piece) {
      yield decoder.decode(next.value.subarray(at, at + piece), { stream: true });
    }
  }
}
