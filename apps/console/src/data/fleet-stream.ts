import type { HealthEvent } from '@muster/contracts';
import { SECOND } from '@muster/contracts/core';
import { ResumableStream, sleep } from '@muster/sdk/client/stream';
import { ApiError, type Api } from './api.ts';
import { Fleet } from './fleet.ts';
import { withStreamSlot } from './stream-slots.ts';

/** The gateway sends a comment every 10 s. */
const LONGEST_SILENCE_MS = 25 * SECOND;
/** However fast changes come, the page is drawn no more often than this. */
const DRAW_MS = 100;
/** How long reading may keep the page from input. */
const TURN_MS = 8;
/** How often a window that may keep no connection catches up. */
const CATCH_UP_MS = 2 * SECOND;

/** The fleet, kept current through the page's one stream. It uses fetch, since EventSource cannot send a token. */
export class FleetStream {
  /** Undefined until the first snapshot is whole. Through an outage or a new snapshot it is what was last known. */
  fleet: Fleet | undefined;
  /** A snapshot that is still arriving. */
  incoming: Fleet | undefined;
  isLive = false;
  outage: { readonly since: number; readonly reason: string } | undefined;
  readonly #stream = new ResumableStream<HealthEvent>(250, 4 * SECOND);
  #isDrawDue = false;

  constructor(
    private readonly api: Pick<Api, 'open'>,
    private readonly draw: () => void,
  ) {}

  /** Reconnects until the signal aborts. A later call goes on where this one stopped. */
  async follow(signal: AbortSignal): Promise<void> {
    this.isLive = false;
    this.#changed();
    while (!signal.aborted) {
      await withStreamSlot((hasSlot) => this.#read(signal, hasSlot));
      await sleep(CATCH_UP_MS, signal);
    }
  }

  /** Without a slot, it hangs up once it is current. */
  async #read(until: AbortSignal, hasSlot: boolean): Promise<void> {
    const current = new AbortController();
    const signal = AbortSignal.any([until, current.signal]);
    for await (const next of this.#stream.read((cursor) => this.#open(cursor, signal), signal)) {
      if (next.type === 'changed') (this.incoming ?? this.fleet)?.apply(next.item);
      else if (next.type === 'synced') {
        this.fleet = this.incoming ?? this.fleet;
        this.incoming = this.outage = undefined;
        this.isLive = true;
        if (!hasSlot) current.abort();
      } else if (next.type === 'closed') {
        this.outage = { since: this.outage?.since ?? Date.now(), reason: whyClosed(next.error) };
        this.isLive = false;
      } else if (next.type === 'reset' || (next.type === 'opened' && !next.isResumed)) {
        this.incoming = new Fleet();
        this.isLive = false;
      }
      this.#changed();
    }
  }

  /** Hangs up on a gateway that falls silent, before its answer or after. */
  async #open(cursor: string, until: AbortSignal): Promise<AsyncIterable<string>> {
    const silence = new AbortController();
    let watchdog: ReturnType<typeof setTimeout> | undefined;
    const onProgress = (): void => {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => silence.abort(), LONGEST_SILENCE_MS);
    };
    onProgress();
    const signal = AbortSignal.any([until, silence.signal]);
    return textOf(await this.api.open(`v1/events?cursor=${encodeURIComponent(cursor)}`, { signal }), onProgress);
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

function whyClosed(error: unknown): string {
  if (error === undefined) return 'the gateway closed the connection';
  return error instanceof ApiError ? error.message : 'the connection to the gateway broke';
}

/** A browser that has fallen behind hands over megabytes at once, so this cuts them into pieces, with pauses between. */
async function* textOf({ body }: Response, onProgress: () => void): AsyncGenerator<string> {
  const piece = 2 ** 16;
  const decoder = new TextDecoder();
  const reader = body?.getReader();
  let turnBegan = performance.now();
  for (let next = await reader?.read(); next?.value; next = await reader?.read()) {
    for (let at = 0; at < next.value.length; at += piece) {
      onProgress();
      yield decoder.decode(next.value.subarray(at, at + piece), { stream: true });
      if (performance.now() - turnBegan < TURN_MS) continue;
      await sleep(0);
      turnBegan = performance.now();
    }
  }
}
