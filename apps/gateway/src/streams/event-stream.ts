import { once } from 'node:events';
import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { MusterError, SECOND } from '@muster/contracts/core';
import { logFailure, takeTurn, type Context, type Counter, type Scope } from '@muster/platform/runtime';
import { BATCH_BYTES, inBatches } from '../http/batches.ts';

const KEEP_ALIVE_MS = 10 * SECOND;
/** How long a client may take nothing of what waits for it. */
const LONGEST_STALL_MS = 30 * SECOND;
const KEEP_ALIVE = Buffer.from(': keep-alive\n\n');

/** One server-sent event. JSON holds no line break, so its data is one line whatever users wrote. */
export const frame = (event: string, data: object, id?: string): Buffer =>
  Buffer.from(`event: ${event}\n${id === undefined ? '' : `id: ${id}\n`}data: ${JSON.stringify(data)}\n\n`);

/** One client's connection. */
export class EventStream {
  /** What one batch of changes has for the client goes in one write. */
  #unwritten: Buffer[] = [];
  #unwrittenBytes = 0;

  constructor(
    readonly scope: Scope,
    private readonly response: ServerResponse,
    private readonly dropped: Counter,
  ) {}

  /** Writes within this turn, unless the client has yet to take what it was given. */
  offer(bytes: Buffer): boolean {
    if (this.response.writableNeedDrain || this.scope.isOver()) return false;
    if (this.#unwritten.push(bytes) === 1) queueMicrotask(this.flush);
    this.#unwrittenBytes += bytes.length;
    if (this.#unwrittenBytes >= BATCH_BYTES) this.flush();
    return true;
  }

  readonly flush = (): void => {
    const [first, second] = this.#unwritten;
    if (first) this.response.write(second ? Buffer.concat(this.#unwritten) : first);
    this.#unwritten = [];
    this.#unwrittenBytes = 0;
  };

  /** Writes at the client's pace. Returns early if the stream ends. */
  async send(frames: Iterable<Buffer>): Promise<void> {
    for await (const batch of inBatches(frames)) {
      if (batch.length >= BATCH_BYTES) await takeTurn();
      while (!this.offer(batch)) {
        if (this.scope.isOver()) return;
        await this.#drain();
      }
    }
  }

  /** Ends the stream of a client that cannot keep up. */
  drop(): void {
    if (!this.scope.isOver()) this.dropped.inc();
    void this.scope.end();
  }

  async #drain(): Promise<void> {
    const cancel = this.scope.clock.after(LONGEST_STALL_MS, () => this.drop());
    await once(this.response, 'drain', { signal: this.scope.signal }).catch(() => this.scope.end());
    cancel();
  }
}

/** Opens streams, counts them, and ends them with the process. */
export class EventStreams {
  readonly #dropped: Counter;
  #open = 0;

  constructor(
    private readonly context: Context,
    private readonly most: number,
  ) {
    const { metrics, scope } = context;
    metrics.gauge(scope, 'event_streams', 'Open streams of server-sent events', () => this.#open);
    this.#dropped = metrics.counter('event_streams_dropped_total', 'Streams ended because the client was too slow');
  }

  requireCapacity(): void {
    if (this.#open < this.most) return;
    const cure = 'try another gateway, or raise its --max-streams';
    throw new MusterError('unavailable', `the gateway serves ${this.most} event streams, which is its limit; ${cure}`);
  }

  open(response: ServerResponse, headers: OutgoingHttpHeaders, run: (stream: EventStream) => Promise<void>): void {
    response.writeHead(200, {
      ...headers,
      'Content-Type': 'text/event-stream; charset=utf-8',
      // nginx would otherwise hold events back until its buffer is full.
      'X-Accel-Buffering': 'no',
      Connection: 'close',
    });
    if (response.destroyed || response.req.method === 'HEAD') return void response.end();
    response.flushHeaders();

    const scope = this.context.scope.child();
    const stream = new EventStream(scope, response, this.#dropped);
    this.#open++;
    scope.defer(() => this.#open--);
    scope.defer(() => {
      stream.flush();
      // The stream ends after a whole event, unless the client never takes it.
      if (!response.destroyed)
        response
          .on(
            'close',
            scope.clock.after(LONGEST_STALL_MS, () => response.destroy()),
          )
          .end();
    });
    scope.every(KEEP_ALIVE_MS, () => stream.offer(KEEP_ALIVE));
    response.on('close', () => void scope.end());
    void run(stream)
      .catch((error: unknown) => logFailure(this.context.log, error, 'an event stream failed'))
      .finally(() => scope.end());
  }
}
