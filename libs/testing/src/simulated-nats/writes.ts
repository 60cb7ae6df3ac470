import { ERRORS, type Failure } from './errors.ts';
import { headersOf, type Message } from './message.ts';
import { notSimulated } from './protocol.ts';
import type { Stream } from './stream.ts';

const HEADERS = {
  last: 'Nats-Expected-Last-Sequence',
  lastOnSubject: 'Nats-Expected-Last-Subject-Sequence',
  batch: 'Nats-Batch-Id',
  place: 'Nats-Batch-Sequence',
  commit: 'Nats-Batch-Commit',
};

/** Holds the messages of each atomic batch until its last has come. */
export class Batches {
  readonly #open = new Map<string, Message[]>();

  /** Gives the messages that are now to be stored together, which for an unfinished batch are none. */
  take(stream: Stream, message: Message): readonly Message[] | Failure {
    const headers = headersOf(message);
    for (const name of headers.keys())
      if (name.startsWith('Nats-') && !Object.values(HEADERS).includes(name)) throw notSimulated(`the header ${name}`);
    const id = headers.get(HEADERS.batch);
    if (id === undefined) return [message];
    if (!stream.file.config.allow_atomic) return ERRORS.batchesDisabled;
    const batch = this.#open.get(id) ?? [];
    this.#open.delete(id);
    if (Number(headers.get(HEADERS.place)) !== batch.push(message)) return ERRORS.incompleteBatch;
    if (headers.has(HEADERS.commit)) return batch;
    this.#open.set(id, batch);
    return [];
  }
}

/** Why the stream cannot store these messages together, if it cannot. */
export function refusalOf(stream: Stream, messages: readonly Message[]): Failure | undefined {
  const { lastSequence, config } = stream.file;
  const { max_msg_size: largest = -1 } = config;
  const written = new Set<string>();
  for (const message of messages) {
    const { subject, headers, data } = message;
    if (largest > 0 && headers.length + data.length > largest) return ERRORS.tooLarge;
    const conditions = headersOf(message);
    const isUnmet = (name: string, actual: number): boolean => Number(conditions.get(name) ?? actual) !== actual;
    if (isUnmet(HEADERS.last, lastSequence)) return ERRORS.wrongLast(lastSequence);
    if (conditions.has(HEADERS.lastOnSubject) && written.has(subject)) return ERRORS.writtenInBatch;
    const lastOnSubject = stream.lastOn(subject)?.sequence ?? 0;
    if (isUnmet(HEADERS.lastOnSubject, lastOnSubject)) return ERRORS.wrongLast(lastOnSubject);
    written.add(subject);
  }
  return undefined;
}
