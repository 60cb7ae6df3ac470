// The console runs this in a browser, so it uses nothing of Node's.
import { backoff } from '@muster/contracts/core';
import { createParser, type EventSourceMessage } from 'eventsource-parser';

/** What the gateway sends: a snapshot as `changed`, then `synced`, then changes. */
export type StreamEvent<Item> =
  | { readonly type: 'changed'; readonly item: Item }
  /** Of resources and totals. A workload's last health event is a change to the state `removed`. */
  | { readonly type: 'deleted'; readonly item: Item }
  | { readonly type: 'synced' }
  /** Forget all so far: a new snapshot follows. */
  | { readonly type: 'reset' };

type ConnectionEvent =
  /** Unless it is resumed, a snapshot follows. */
  | { readonly type: 'opened'; readonly isResumed: boolean }
  /** Without an error, the gateway closed it. A `SyntaxError` is from an event that is not JSON. */
  | { readonly type: 'closed'; readonly error?: unknown };

/** Resolves when the time is up or the signal aborts. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const timer = setTimeout(wake, ms);
    signal?.addEventListener('abort', wake);
    function wake(): void {
      clearTimeout(timer);
      signal?.removeEventListener('abort', wake);
      resolve();
    }
  });
}

/** A stream of the gateway's events across connections, each of which begins after the last whole event. */
export class ResumableStream<Item> {
  #cursor = '';

  constructor(
    private readonly firstRetryMs: number,
    private readonly longestRetryMs: number,
  ) {}

  /** Reconnects until the signal aborts or the reader leaves. A later call goes on where this one stopped. */
  async *read(
    open: (cursor: string) => Promise<AsyncIterable<string>>,
    signal?: AbortSignal,
  ): AsyncGenerator<StreamEvent<Item> | ConnectionEvent> {
    for (let failures = 0; ;) {
      let error: unknown;
      try {
        const chunks = await open(this.#cursor);
        yield { type: 'opened', isResumed: this.#cursor !== '' };
        for await (const { event: type, id, data } of messagesIn(chunks)) {
          if (signal?.aborted) return;
          // Half a snapshot cannot be resumed, and its events have the id `none`.
          this.#cursor = type === 'reset' || id === 'none' ? '' : (id ?? this.#cursor);
          if (type === 'synced') failures = 0;
          // Any other type is from a later release.
          if (type === 'synced' || type === 'reset') yield { type };
          else if (type === 'deleted') yield { type, item: JSON.parse(data) as Item };
          else if (type === 'health' || type === 'changed') yield { type: 'changed', item: JSON.parse(data) as Item };
        }
      } catch (cause) {
        error = cause;
      }
      if (signal?.aborted) return;
      yield { type: 'closed', error };
      await sleep(backoff(++failures, this.firstRetryMs, this.longestRetryMs), signal);
    }
  }
}

async function* messagesIn(chunks: AsyncIterable<string>): AsyncGenerator<EventSourceMessage> {
  const messages: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (message) => messages.push(message) });
  for await (const chunk of chunks) {
    parser.feed(chunk);
    yield* messages.splice(0);
  }
}
