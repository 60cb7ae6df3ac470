import { Emitter, type Scope } from '@muster/platform/runtime';
import type { Filter } from '../filters.ts';
import type { EventStream } from './event-stream.ts';

/** About twenty-five thousand health events. Clients share the bytes, so many slow ones cost little more than one. */
const LARGEST_BACKLOG_BYTES = 24 * 2 ** 20;

/** One change, for all clients. */
export interface Update {
  /** Rises with each update of a feed. */
  readonly sequence: number;
  /** Nothing if the change does not concern a client with this filter. Clients get the same bytes. */
  frameFor(filter: Filter): Buffer | undefined;
}

/** One client's share of a feed. Changes wait in a bounded backlog until it is told to follow, and while it is busy. */
export class StreamClient {
  /** The client has the changes up to this sequence from elsewhere. */
  position = 0;
  readonly #arrivals = new Emitter();
  /** Frames, since an update holds on to two decoded records. */
  #backlog: Readonly<{ sequence: number; bytes: Buffer }>[] = [];
  #backlogBytes = 0;
  #isWaiting = false;

  constructor(
    readonly scope: Scope,
    readonly stream: EventStream,
    readonly filter: Filter,
  ) {}

  take(update: Update): void {
    if (update.sequence <= this.position || this.#hasOverflowed) return;
    const bytes = update.frameFor(this.filter);
    if (!bytes || (this.#isWaiting && this.stream.offer(bytes))) return;
    this.#isWaiting = false;
    this.#backlogBytes += bytes.length;
    if (this.#backlogBytes > LARGEST_BACKLOG_BYTES) this.#backlog = [];
    else this.#backlog.push({ sequence: update.sequence, bytes });
    this.#arrivals.emit();
  }

  /** For when the client is about to get the changes so far from elsewhere. */
  clearBacklog(): void {
    this.#backlog = [];
    this.#backlogBytes = 0;
  }

  /** Sends the backlog and every later change, until the scope ends or the client is too far behind. */
  async follow(): Promise<void> {
    while (!this.scope.isOver()) {
      if (this.#hasOverflowed) return this.stream.drop();
      const due = this.#backlog.filter(({ sequence }) => sequence > this.position);
      this.clearBacklog();
      this.#isWaiting = due.length === 0;
      if (this.#isWaiting) await this.#arrivals.until(() => !this.#isWaiting, this.scope.signal);
      else await this.stream.send(due.map(({ bytes }) => bytes));
    }
  }

  get #hasOverflowed(): boolean {
    return this.#backlogBytes > LARGEST_BACKLOG_BYTES;
  }
}
