import type { Context } from './host.ts';

/** About 50 ms of work. Jobs that need no I/O would otherwise keep the event loop from its timers and sockets. */
const COST_PER_TURN = 512;

export type QueuedJob = Readonly<{ cost: number; start: (key: string) => Promise<void> }>;

/** Starts jobs in the order in which their keys first came: so many at once, and so many in a turn of the event loop. */
export class PacedQueue<Job extends QueuedJob = QueuedJob> {
  /** A job that is deleted from it never starts. */
  readonly waiting = new Map<string, Job>();
  /** One live iterator, since a fresh one for each job would step over every deleted key before it. */
  readonly #cursor = this.waiting.entries();
  #costThisTurn = 0;
  #running = 0;

  constructor(
    private readonly context: Context,
    name: string,
    private readonly concurrency: number,
  ) {
    const { scope, metrics } = context;
    metrics.gauge(scope, 'queue_depth', 'Keys that wait in a work queue', () => this.waiting.size, { queue: name });
  }

  /** The job takes the place of one that waits under the same key. It must not reject. */
  put(key: string, job: Job): void {
    this.waiting.set(key, job);
    this.#pump();
  }

  #pump(): void {
    while (this.waiting.size > 0 && this.#running < this.concurrency && this.#costThisTurn < COST_PER_TURN) {
      const next = this.#cursor.next().value;
      if (!next || this.context.scope.isOver()) return;
      const [key, job] = next;
      this.waiting.delete(key);
      if (this.#costThisTurn === 0) setImmediate(this.#nextTurn);
      this.#costThisTurn += Math.max(1, job.cost);
      this.#running++;
      void job.start(key).then(this.#finish);
    }
  }

  readonly #nextTurn = (): void => {
    this.#costThisTurn = 0;
    this.#pump();
  };

  readonly #finish = (): void => {
    this.#running--;
    this.#pump();
  };
}
