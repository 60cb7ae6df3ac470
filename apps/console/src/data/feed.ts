import { SECOND } from '@muster/contracts/core';
import { ResumableStream, sleep } from '@muster/sdk/client/stream';
import { ApiError, withQuery, type Api } from './api.ts';
import { now } from './clock.ts';
import { withStreamSlot } from './stream-slots.ts';

/** The gateway sends a comment every 10 s. */
const LONGEST_SILENCE_MS = 25 * SECOND;
/** However fast changes come, the page is drawn no more often than this. */
const DRAW_MS = 100;
/** How long reading may keep the page from input. */
const TURN_MS = 8;
/** How often a window that may keep no connection catches up. */
const CATCH_UP_MS = 2 * SECOND;

export interface Model<Item> {
  apply(item: Item, isDeleted: boolean): void;
}

export interface Source<Item, Kept extends Model<Item>> {
  readonly path: string;
  readonly query: Readonly<Record<string, string>>;
  create(): Kept;
}

/** What a stream of the gateway's has told. It uses fetch, since EventSource cannot send a token. */
export class Feed<Item, Kept extends Model<Item>> {
  /** Undefined until the first snapshot is whole. Through an outage or a new snapshot it is what was last known. */
  model: Kept | undefined;
  /** A snapshot that is still arriving. */
  incoming: Kept | undefined;
  isLive = false;
  /** Why the stream is closed. */
  outage: string | undefined;
  /** When the model was last known to be current. */
  heardAt: number | undefined;
  /** Rises with each change. */
  version = 0;
  onChange = (): void => undefined;
  readonly #stream = new ResumableStream<Item>(250, 4 * SECOND);
  #isDrawDue = false;

  constructor(
    private readonly api: Pick<Api, 'open'>,
    private readonly source: Source<Item, Kept>,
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
      if ('item' in next) (this.incoming ?? this.model)?.apply(next.item, next.type === 'deleted');
      else if (next.type === 'synced') {
        this.model = this.incoming ?? this.model;
        this.heardAt = now();
        this.incoming = this.outage = undefined;
        this.isLive = true;
        if (!hasSlot) current.abort();
      } else if (next.type === 'closed') {
        this.outage = whyClosed(next.error);
        this.isLive = false;
      } else if (next.type === 'reset' || !next.isResumed) {
        this.incoming = this.source.create();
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
      if (this.isLive) this.heardAt = now();
      clearTimeout(watchdog);
      watchdog = setTimeout(() => silence.abort(), LONGEST_SILENCE_MS);
    };
    onProgress();
    const signal = AbortSignal.any([until, silence.signal]);
    const { path, query } = this.source;
    return textOf(await this.api.open(withQuery(path, { ...query, cursor }), { signal }), onProgress);
  }

  #changed(): void {
    this.version++;
    if (this.#isDrawDue) return;
    this.#isDrawDue = true;
    setTimeout(() => {
      this.#isDrawDue = false;
      this.onChange();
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
