import type { Scope } from '@muster/platform/runtime';
import type { ConsumerConfig } from '@nats-io/jetstream';
import { matcher, statusMessage, type Router } from './message.ts';
import { notSimulated } from './protocol.ts';
import type { StoredMessage, Stream } from './stream.ts';

/** With no subscriber for this long, a consumer is removed. */
const INACTIVE_MS = 5000;
const NANOS_PER_MS = 1e6;

/** An ephemeral push consumer that takes no acknowledgements, which is the only kind that a watch makes. */
export class Consumer {
  readonly #inbox: string;
  readonly #filters: readonly string[];
  readonly #matches: (subject: string) => boolean;
  readonly #heartbeatMs: number;
  #pending: StoredMessage[];
  #delivered = { consumer_seq: 0, stream_seq: 0 };
  #cancelHeartbeat = (): void => undefined;
  #unheardMs = 0;

  constructor(
    readonly scope: Scope,
    private readonly router: Router,
    readonly stream: Stream,
    readonly name: string,
    private readonly config: Partial<ConsumerConfig>,
  ) {
    const { deliver_subject, deliver_policy: policy, ack_policy, idle_heartbeat, opt_start_seq = 1 } = config;
    const isKnown = policy === 'last_per_subject' || policy === 'by_start_sequence';
    if (!isKnown || ack_policy !== 'none' || deliver_subject === undefined || idle_heartbeat === undefined)
      throw notSimulated(`the consumer ${JSON.stringify(config)}`);
    this.#inbox = deliver_subject;
    this.#heartbeatMs = idle_heartbeat / NANOS_PER_MS;
    this.#filters = config.filter_subjects ?? [config.filter_subject ?? '>'];
    this.#matches = matcher(this.#filters);
    this.#pending =
      policy === 'last_per_subject' ? stream.latest(this.#filters) : stream.since(opt_start_seq, this.#filters);
    scope.defer(() => this.#cancelHeartbeat());
    this.#awaitHeartbeat();
  }

  get info(): object {
    const { stream, name, config } = this;
    return { stream_name: stream.name, name, config, delivered: this.#delivered, num_pending: this.#pending.length };
  }

  /** Delivers what is pending, and those of these new messages that it is for. */
  deliver(stored: readonly StoredMessage[] = []): void {
    this.#pending.push(...stored.filter(({ subject }) => this.#matches(subject)));
    if (this.#pending.length === 0 || !this.router.hasInterest(this.#inbox)) return;
    const messages = this.#pending.splice(0);
    for (const [index, { subject, headers, data, sequence, time }] of messages.entries()) {
      const delivery = this.#delivered.consumer_seq + 1;
      this.#delivered = { consumer_seq: delivery, stream_seq: sequence };
      const tokens = [this.stream.name, this.name, 1, sequence, delivery, `${time}000000`, messages.length - index - 1];
      this.router.send(this.#inbox, { subject, reply: `$JS.ACK.${tokens.join('.')}`, headers, data });
    }
    this.#awaitHeartbeat();
  }

  #awaitHeartbeat(): void {
    this.#cancelHeartbeat();
    this.#cancelHeartbeat = this.scope.clock.after(this.#heartbeatMs, () => this.#beat());
  }

  #beat(): void {
    this.#unheardMs = this.router.hasInterest(this.#inbox) ? 0 : this.#unheardMs + this.#heartbeatMs;
    if (this.#unheardMs >= INACTIVE_MS) return void this.scope.end();
    const { consumer_seq, stream_seq } = this.#delivered;
    const fields = { 'Nats-Last-Consumer': consumer_seq, 'Nats-Last-Stream': stream_seq };
    this.router.send(this.#inbox, statusMessage(this.#inbox, '100 Idle Heartbeat', fields));
    this.#awaitHeartbeat();
    this.deliver();
  }
}
