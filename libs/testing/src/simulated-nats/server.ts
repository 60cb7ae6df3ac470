import { OLDEST_NATS } from '@muster/platform/nats';
import { Emitter, type Scope } from '@muster/platform/runtime';
import { JetStream, SERVER_NAME, type Disk } from './jetstream.ts';
import { matcher, statusMessage, type Message, type Router } from './message.ts';
import { CommandReader, encodeDelivery, type Command } from './protocol.ts';

const INFO = {
  server_name: SERVER_NAME,
  version: OLDEST_NATS,
  proto: 1,
  headers: true,
  jetstream: true,
  max_payload: 2 ** 20,
};

/** As much of a TCP socket as the server uses. */
export interface Connection {
  readonly remoteAddress?: string;
  readonly destroyed: boolean;
  write(bytes: Buffer): unknown;
  destroy(): unknown;
  on(event: 'data' | 'close', listener: (bytes: Buffer) => void): unknown;
}

/** A message on its way from a client, or to one. */
export interface Passage {
  readonly direction: 'from' | 'to';
  readonly client: Connection;
  readonly message: Message;
}

interface Subscription {
  readonly client: Connection;
  readonly id: string;
  readonly matches: (subject: string) => boolean;
}

/** A NATS server in memory. Real clients speak to it over whatever sockets it is given. */
export class SimulatedNats implements Router {
  readonly jetstream: JetStream;
  /** Fires ahead of `tamper`. */
  readonly passages = new Emitter<Passage>();
  /** While it is set, a message goes on only when this calls `pass`, and as often. */
  tamper: ((passage: Passage, pass: () => void) => void) | undefined;
  #subscriptions: Subscription[] = [];

  /** With the name of a `cluster`, clients treat it as one that has elected its leaders, and whose replicas never lag. */
  constructor(
    scope: Scope,
    disk: Disk,
    private readonly cluster?: string,
  ) {
    this.jetstream = new JetStream(scope, this, disk);
  }

  accept(client: Connection): void {
    const reader = new CommandReader();
    client.on('data', (packet) => {
      for (const command of reader.read(packet)) if (!client.destroyed) this.#obey(client, command);
    });
    client.on('close', () => this.#unsubscribe(client));
    client.write(Buffer.from(`INFO ${JSON.stringify({ ...INFO, cluster: this.cluster })}\r\n`));
  }

  hasInterest(subject: string): boolean {
    return this.#subscriptions.some(({ matches }) => matches(subject));
  }

  /** False if nobody has subscribed. */
  send(to: string, message: Message): boolean {
    const subscribers = this.#subscriptions.filter(({ matches }) => matches(to));
    for (const { client, id } of subscribers)
      this.#carry({ direction: 'to', client, message }, () => client.write(encodeDelivery(id, message)));
    return subscribers.length > 0;
  }

  #obey(client: Connection, command: Command): void {
    if (command.type === 'ping') client.write(Buffer.from('PONG\r\n'));
    else if (command.type === 'unsubscribe') this.#unsubscribe(client, command.id);
    else if (command.type === 'subscribe')
      this.#subscriptions.push({ client, id: command.id, matches: matcher([command.filter]) });
    else this.#carry({ direction: 'from', client, message: command.message }, () => this.#route(command.message));
  }

  #route(message: Message): void {
    const { subject, reply } = message;
    const isHeard = this.send(subject, message);
    if (this.jetstream.take(message) || isHeard || reply === '') return;
    this.send(reply, statusMessage(reply, '503', { 'Nats-Subject': subject }));
  }

  #carry(passage: Passage, pass: () => void): void {
    this.passages.emit(passage);
    if (this.tamper) this.tamper(passage, pass);
    else pass();
  }

  /** From one subscription, or all. */
  #unsubscribe(client: Connection, id?: string): void {
    this.#subscriptions = this.#subscriptions.filter((each) => each.client !== client || each.id !== (id ?? each.id));
  }
}
