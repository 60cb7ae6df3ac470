import { identityTokens, type Identity } from '@muster/contracts';
import { MusterError } from '@muster/contracts/core';
import type { Context } from '@muster/platform/runtime';

/** About 50 ms of work. */
const WORKLOADS_PER_TURN = 512;
/** Enough to keep the store busy. Without a limit, those that wait for it would all go on in one turn. */
const REQUESTS_UNDER_WAY = 64;

type Waiter = Readonly<{ workloads: number; admit: () => void; refuse: (error: Error) => void }>;

/**
 * Where agents wait with the requests that a whole fleet sends at once, after an outage. It lets a few through in each
 * turn of the event loop. Worked off as they come, they would keep the service from its heartbeats and its leader's
 * lease for many seconds, and the next term would ask the fleet for all of them again.
 */
export class AgentQueue {
  /** In the order in which the agents first came. */
  readonly #waiting = new Map<string, Waiter>();
  /** One live iterator, since a fresh one would step over every agent that has been let through. */
  readonly #cursor = this.#waiting.entries();
  #workloadsThisTurn = 0;
  #underWay = 0;

  constructor(
    private readonly context: Context,
    name: string,
  ) {
    const { scope, metrics } = context;
    metrics.gauge(scope, 'queue_depth', 'Keys that wait in a work queue', () => this.#waiting.size, { queue: name });
    scope.defer(() => {
      for (const { refuse } of this.#waiting.values()) refuse(this.#refusal('is handing over'));
      this.#waiting.clear();
    });
  }

  get isEmpty(): boolean {
    return this.#waiting.size === 0;
  }

  has(agent: Identity): boolean {
    return this.#waiting.has(identityTokens(agent));
  }

  /** Refuses the agent's request, if one waits. */
  drop(agent: Identity): void {
    const key = identityTokens(agent);
    this.#waiting.get(key)?.refuse(this.#refusal('has dropped the request'));
    this.#waiting.delete(key);
  }

  /** An agent that asks again has given up on its earlier request, so the later takes its place. */
  async run<T>(agent: Identity, workloads: number, work: () => Promise<T>): Promise<T> {
    const key = identityTokens(agent);
    this.#waiting.get(key)?.refuse(this.#refusal('has a later request from this agent'));
    await new Promise<void>((admit, refuse) => {
      this.#waiting.set(key, { workloads, admit, refuse });
      this.#admit();
    });
    try {
      return await work();
    } finally {
      this.#underWay--;
      this.#admit();
    }
  }

  #admit(): void {
    while (!this.isEmpty && this.#workloadsThisTurn < WORKLOADS_PER_TURN && this.#underWay < REQUESTS_UNDER_WAY) {
      const first = this.#cursor.next().value;
      if (!first) return;
      const [key, { workloads, admit }] = first;
      if (this.#workloadsThisTurn === 0) setImmediate(() => this.#nextTurn());
      this.#workloadsThisTurn += Math.max(1, workloads);
      this.#underWay++;
      this.#waiting.delete(key);
      admit();
    }
  }

  #nextTurn(): void {
    this.#workloadsThisTurn = 0;
    this.#admit();
  }

  #refusal(cause: string): MusterError {
    return new MusterError('unavailable', `${this.context.name} ${cause}; try again`);
  }
}
