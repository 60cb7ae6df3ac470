import { systemClock } from '@muster/platform/runtime';
import type { StreamConfig } from '@nats-io/jetstream';
import { matcher, type Message } from './message.ts';

export interface StoredMessage extends Omit<Message, 'reply'> {
  readonly sequence: number;
  readonly time: number;
}

/** All of a stream that outlasts its server. */
export interface StreamFile {
  config: Pick<StreamConfig, 'name' | 'subjects'> & Partial<StreamConfig>;
  readonly created: number;
  lastSequence: number;
  /** Oldest first. */
  messages: StoredMessage[];
}

/** The messages of a stream, and its limit for each subject. */
export class Stream {
  readonly takes: (subject: string) => boolean;
  readonly #bySubject = new Map<string, StoredMessage[]>();

  constructor(readonly file: StreamFile) {
    this.takes = matcher(file.config.subjects);
    for (const message of file.messages) this.#index(message);
  }

  get name(): string {
    return this.file.config.name;
  }

  append({ subject, headers, data }: Message): StoredMessage {
    const stored = { subject, headers, data, sequence: ++this.file.lastSequence, time: systemClock.now() };
    this.file.messages.push(stored);
    this.#index(stored);
    this.#enforceLimit(subject);
    return stored;
  }

  configure(config: StreamFile['config']): void {
    this.file.config = config;
    for (const subject of this.#bySubject.keys()) this.#enforceLimit(subject);
  }

  /** Returns how many it has removed. */
  purge(filter = '>', before = Infinity): number {
    const matches = matcher([filter]);
    const doomed = this.file.messages.filter(({ subject, sequence }) => sequence < before && matches(subject));
    for (const { subject } of doomed) this.#removeOldest(subject);
    return doomed.length;
  }

  lastOn(subject: string): StoredMessage | undefined {
    return this.#bySubject.get(subject)?.at(-1);
  }

  /** The messages of each subject under the filters, oldest first. */
  histories(filters: readonly string[]): StoredMessage[][] {
    const matches = matcher(filters);
    return [...this.#bySubject].flatMap(([subject, messages]) => (matches(subject) ? [messages] : []));
  }

  /** The last message of each subject under the filters, oldest first. */
  latest(filters: readonly string[]): StoredMessage[] {
    return this.histories(filters)
      .flatMap((messages) => messages.slice(-1))
      .sort((a, b) => a.sequence - b.sequence);
  }

  /** Those under the filters from a sequence on. */
  since(first: number, filters: readonly string[]): StoredMessage[] {
    const matches = matcher(filters);
    return this.file.messages.filter(({ subject, sequence }) => sequence >= first && matches(subject));
  }

  #index(message: StoredMessage): void {
    const history = this.#bySubject.get(message.subject) ?? [];
    history.push(message);
    this.#bySubject.set(message.subject, history);
  }

  #enforceLimit(subject: string): void {
    const { max_msgs_per_subject: most = -1 } = this.file.config;
    while (most > 0 && (this.#bySubject.get(subject)?.length ?? 0) > most) this.#removeOldest(subject);
  }

  #removeOldest(subject: string): void {
    const history = this.#bySubject.get(subject) ?? [];
    const oldest = history.shift();
    if (oldest) this.file.messages.splice(this.file.messages.indexOf(oldest), 1);
    if (history.length === 0) this.#bySubject.delete(subject);
  }
}
