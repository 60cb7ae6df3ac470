import { isSame } from '@muster/contracts/core';
import { Emitter, type Scope } from '@muster/platform/runtime';
import type { ConsumerConfig } from '@nats-io/jetstream';
import { Consumer } from './consumer.ts';
import { ERRORS } from './errors.ts';
import { answer, type Message, type Router } from './message.ts';
import { notSimulated } from './protocol.ts';
import { describeStream, getBatch, getMessage, type Query } from './reads.ts';
import { Stream, type StoredMessage, type StreamFile } from './stream.ts';
import { Batches, refusalOf } from './writes.ts';

export const SERVER_NAME = 'simulated';

const API = /^\$JS\.API\.((?:STREAM|CONSUMER|DIRECT)(?:\.MSG)?\.[A-Z]+)\.([^.]+)(?:\.([^.]+))?/;

export interface Disk {
  /** By the streams' names. */
  readonly files: Map<string, StreamFile>;
  /** Runs a write once the disk has synced it, after those that came before. Until then nobody sees it. */
  sync(write: () => void): void;
}

type Body = Query & StreamFile['config'] & Readonly<{ filter?: string; config: Partial<ConsumerConfig> }>;

/** The part of JetStream that Muster's store and elections use, as a lone server with `sync_interval: always` has it. */
export class JetStream {
  readonly stored = new Emitter<StoredMessage>();
  readonly streams = new Map<string, Stream>();
  readonly #consumers = new Set<Consumer>();
  readonly #batches = new Batches();
  #consumersMade = 0;

  constructor(
    private readonly scope: Scope,
    private readonly router: Router,
    private readonly disk: Disk,
  ) {
    for (const [name, file] of disk.files) this.streams.set(name, new Stream(file));
  }

  /** False if the message is not for JetStream. */
  take(message: Message): boolean {
    if (message.subject.startsWith('$JS.')) return this.#serve(message);
    const stream = [...this.streams.values()].find(({ takes }) => takes(message.subject));
    if (!stream) return false;
    const write = this.#batches.take(stream, message);
    if ('error' in write) answer(this.router, message, { ...write, seq: 0 });
    else if (write.length > 0) this.disk.sync(() => this.#store(stream, write, message));
    return true;
  }

  #store(stream: Stream, messages: readonly Message[], request: Message): void {
    const refusal = refusalOf(stream, messages);
    if (refusal) return answer(this.router, request, { ...refusal, seq: 0 });
    const stored = messages.map((message) => stream.append(message));
    for (const message of stored) this.stored.emit(message);
    // NATS sends the acknowledgement and the deliveries from different threads.
    const steps = [
      () => answer(this.router, request, { stream: stream.name, seq: stream.file.lastSequence }),
      () => this.#consumersOf(stream).forEach((consumer) => consumer.deliver(stored)),
    ];
    for (const step of Math.random() < 0.5 ? steps : steps.reverse()) step();
  }

  #serve(request: Message): boolean {
    const [, operation = request.subject, name = '', consumer = ''] = API.exec(request.subject) ?? [];
    const body = JSON.parse(request.data.toString() || '{}') as Body;
    const stream = this.streams.get(name);
    if (operation === 'DIRECT.GET') {
      if (!stream?.file.config.allow_direct) return false;
      for (const part of getBatch(stream, request.reply, body)) this.router.send(request.reply, part);
    } else if (operation === 'STREAM.CREATE') answer(this.router, request, this.#create(body));
    else if (name === '') throw notSimulated(operation);
    else answer(this.router, request, stream ? this.#operate(operation, stream, consumer, body) : ERRORS.noStream);
    // A new consumer starts once its maker has the answer.
    if (operation === 'CONSUMER.CREATE' && stream) this.#consumersOf(stream).at(-1)?.deliver();
    return true;
  }

  #create(config: StreamFile['config']): object {
    const file = { config, created: this.scope.clock.now(), lastSequence: 0, messages: [] };
    const stream = this.streams.get(config.name) ?? new Stream(file);
    if (!isSame(stream.file.config, config)) return ERRORS.nameInUse;
    this.streams.set(config.name, stream);
    this.disk.files.set(config.name, stream.file);
    return this.#describe(stream);
  }

  #operate(operation: string, stream: Stream, consumerName: string, body: Body): object {
    switch (operation) {
      case 'STREAM.MSG.GET':
        return getMessage(stream, body);
      case 'STREAM.INFO':
        return this.#describe(stream, body);
      case 'STREAM.UPDATE':
        stream.configure(body);
        return this.#describe(stream);
      case 'STREAM.PURGE':
        return { success: true, purged: stream.purge(body.filter, body.seq) };
      case 'STREAM.DELETE':
        for (const { scope } of this.#consumersOf(stream)) void scope.end();
        this.streams.delete(stream.name);
        return { success: this.disk.files.delete(stream.name) };
      case 'CONSUMER.CREATE': {
        const name = consumerName || `consumer-${++this.#consumersMade}`;
        const consumer = new Consumer(this.scope.child(), this.router, stream, name, body.config);
        this.#consumers.add(consumer);
        consumer.scope.defer(() => this.#consumers.delete(consumer));
        return consumer.info;
      }
      case 'CONSUMER.LIST': {
        const consumers = this.#consumersOf(stream).map(({ info }) => info);
        const type = 'io.nats.jetstream.api.v1.consumer_list_response';
        return { type, total: consumers.length, offset: 0, limit: consumers.length, consumers };
      }
      case 'CONSUMER.DELETE': {
        const consumer = this.#consumersOf(stream).find(({ name }) => name === consumerName);
        void consumer?.scope.end();
        return consumer ? { success: true } : ERRORS.noConsumer;
      }
      default:
        throw notSimulated(operation);
    }
  }

  #describe(stream: Stream, query?: Query): object {
    return { ...describeStream(stream, this.#consumersOf(stream).length, query), cluster: { leader: SERVER_NAME } };
  }

  #consumersOf(stream: Stream): Consumer[] {
    return [...this.#consumers].filter((consumer) => consumer.stream === stream);
  }
}
