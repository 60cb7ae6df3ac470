import { identityTokens, type Identity } from '@muster/contracts';
import { MusterError } from '@muster/contracts/core';
import { PacedQueue, type Context, type QueuedJob } from '@muster/platform/runtime';

/** Enough to keep the store busy. Without a limit, those that wait for it would all go on in one turn. */
const REQUESTS_UNDER_WAY = 64;

/**
 * Where agents wait with the requests that a whole fleet sends at once, after an outage. It lets a few through in each
 * turn of the event loop. Worked off as they come, they would keep the service from its heartbeats and its leader's
 * lease for many seconds, and the next term would ask the fleet for all of them again.
 */
export class AgentQueue {
  readonly #queue: PacedQueue<QueuedJob & { refuse(cause: string): void }>;

  constructor(
    private readonly context: Context,
    name: string,
  ) {
    this.#queue = new PacedQueue(context, name, REQUESTS_UNDER_WAY);
    context.scope.defer(() => this.#queue.waiting.forEach((job) => job.refuse('is handing over')));
  }

  get isEmpty(): boolean {
    return this.#queue.waiting.size === 0;
  }

  has(agent: Identity): boolean {
    return this.#queue.waiting.has(identityTokens(agent));
  }

  /** Refuses the agent's request, if one waits. */
  drop(agent: Identity): void {
    const key = identityTokens(agent);
    this.#queue.waiting.get(key)?.refuse('has dropped the request');
    this.#queue.waiting.delete(key);
  }

  /** An agent that asks again has given up on its earlier request, so the later takes its place. */
  run<T>(agent: Identity, workloads: number, work: () => Promise<T>): Promise<T> {
    const { name, scope } = this.context;
    const key = identityTokens(agent);
    this.#queue.waiting.get(key)?.refuse('has a later request from this agent');
    return new Promise((resolve, reject) => {
      const refuse = (cause: string): void => reject(new MusterError('unavailable', `${name} ${cause}; try again`));
      const start = (): Promise<void> => Promise.resolve().then(work).then(resolve, reject);
      if (scope.isOver()) refuse('is handing over');
      else this.#queue.put(key, { cost: workloads, start, refuse });
    });
  }
}
