import type { CancelTimer, Clock } from '@muster/platform/runtime';
import { createInbox, errors, type Msg, type NatsConnection } from '@nats-io/transport-node';
import { publish, type HeaderLines } from './publish.ts';

const NO_RESPONDERS = 503;

interface SendOptions {
  readonly headers?: HeaderLines;
  /** For an answer in several messages: is shown each, and says false of the last, which is then the reply. */
  readonly takePart?: (message: Msg) => boolean;
}

interface Pending extends SendOptions {
  readonly subject: string;
  readonly cancelTimer: CancelTimer;
  readonly resolve: (reply: Msg) => void;
  readonly reject: (error: Error) => void;
}

/**
 * Requests that wait for their answers. The client's own `request` builds an error with a stack for each one that
 * succeeds, and waits out its timeout after the connection is lost.
 */
export class Requests {
  readonly #inbox: string;
  /** By reply subject. */
  #pending = new Map<string, Pending>();
  /** How to fail each request that the client itself has made. */
  readonly #adopted = new Set<(error: Error) => void>();
  #sent = 0;

  constructor(
    private readonly connection: NatsConnection,
    inboxPrefix: string,
    private readonly clock: Clock,
  ) {
    this.#inbox = createInbox(inboxPrefix);
  }

  send(
    subject: string,
    data: Uint8Array | undefined,
    timeoutMs: number,
    { headers, takePart }: SendOptions = {},
  ): Promise<Msg> {
    return new Promise((resolve, reject) => {
      if (this.#sent++ === 0) this.#listen();
      const reply = `${this.#inbox}.${this.#sent}`;
      publish(this.connection, subject, data, { reply, headers });
      const cancelTimer = this.clock.after(timeoutMs, () => this.#take(reply)?.reject(new errors.TimeoutError()));
      this.#pending.set(reply, { subject, takePart, cancelTimer, resolve, reject });
    });
  }

  /** Has a request of the client's fail with the others, and after the timeout if there is one. */
  adopt<T>(request: Promise<T>, timeoutMs?: number): Promise<T> {
    return new Promise((resolve, reject) => {
      const cancelTimer =
        timeoutMs === undefined ? undefined : this.clock.after(timeoutMs, () => reject(new errors.TimeoutError()));
      this.#adopted.add(reject);
      void request.then(resolve, reject).then(() => {
        cancelTimer?.();
        this.#adopted.delete(reject);
      });
    });
  }

  /** Fails those to one subject, or all. */
  fail(error: Error, only?: string): void {
    if (only === undefined) for (const reject of this.#adopted) reject(error);
    for (const [reply, { subject }] of this.#pending)
      if (subject === (only ?? subject)) this.#take(reply)?.reject(error);
  }

  #listen(): void {
    const callback = (error: Error | null, message: Msg): void => {
      if (error) return this.fail(error);
      if (this.#pending.get(message.subject)?.takePart?.(message)) return;
      const pending = this.#take(message.subject);
      const isUnheard = message.data.length === 0 && message.headers?.code === NO_RESPONDERS;
      if (isUnheard) pending?.reject(new errors.NoRespondersError(pending.subject));
      else pending?.resolve(message);
    };
    this.connection.subscribe(`${this.#inbox}.*`, { callback });
  }

  #take(reply: string): Pending | undefined {
    const pending = this.#pending.get(reply);
    this.#pending.delete(reply);
    // A map's outgrown tables point to the next. If one is in the old generation, all that passes through ends up there.
    if (this.#pending.size === 0) this.#pending = new Map();
    pending?.cancelTimer();
    return pending;
  }
}
