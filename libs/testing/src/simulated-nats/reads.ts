// What JetStream answers to questions about a stream.
import { formatTime } from '@muster/contracts/core';
import { systemClock } from '@muster/platform/runtime';
import { ERRORS } from './errors.ts';
import { headerLines, statusMessage, type Message } from './message.ts';
import type { Stream } from './stream.ts';

/** What the file store keeps with each message, and with its headers. */
const OVERHEAD_BYTES = { message: 30, headers: 4 };

export interface Query {
  readonly seq?: number;
  readonly start_time?: string;
  readonly last_by_subj?: string;
  readonly next_by_subj?: string;
  readonly batch?: number;
  readonly subjects_filter?: string;
}

export function describeStream(stream: Stream, consumers: number, { subjects_filter: filter }: Query = {}): object {
  const { config, created, lastSequence, messages } = stream.file;
  const bytes = messages.reduce(
    (sum, { subject, headers, data }) =>
      sum +
      OVERHEAD_BYTES.message +
      subject.length +
      data.length +
      (headers ? OVERHEAD_BYTES.headers + headers.length : 0),
    0,
  );
  const histories = filter === undefined ? [] : stream.histories([filter]);
  const counts = histories.map((history) => [history[0]?.subject ?? '', history.length] as const);
  const state = {
    messages: messages.length,
    bytes,
    first_seq: messages[0]?.sequence ?? (lastSequence === 0 ? 0 : lastSequence + 1),
    last_seq: lastSequence,
    consumer_count: consumers,
    subjects: counts.length === 0 ? undefined : Object.fromEntries(counts),
  };
  return { config, created: formatTime(created), ts: formatTime(systemClock.now()), state };
}

export function getMessage(stream: Stream, { seq = 0, last_by_subj: last, next_by_subj: next }: Query): object {
  const findLast = (filter: string): ReturnType<Stream['lastOn']> =>
    stream.lastOn(filter) ?? stream.latest([filter]).at(-1);
  const found =
    last !== undefined
      ? findLast(last)
      : next !== undefined
        ? stream.since(seq, [next])[0]
        : stream.file.messages.findLast(({ sequence }) => sequence === seq);
  if (!found) return ERRORS.noMessage;
  const { subject, sequence, time, headers, data } = found;
  const [hdrs, body] = [Buffer.from(headers), data].map((bytes) => bytes.toString('base64') || undefined);
  return { message: { subject, seq: sequence, time: formatTime(time), hdrs, data: body } };
}

/** The messages that answer a direct get of a batch. Each names the sequence of the one before it. */
export function getBatch(stream: Stream, inbox: string, query: Query): Message[] {
  const { seq = 1, start_time: start, next_by_subj: filter = '>', batch } = query;
  const all = stream.since(seq, [filter]).filter(({ time }) => start === undefined || time >= Date.parse(start));
  if (all.length === 0) return [statusMessage(inbox, '404 Message Not Found')];
  const some = all.slice(0, batch);
  const progress = (sent: number): Record<string, number> => ({
    'Nats-Num-Pending': all.length - sent,
  });
  const parts = some.map(({ subject, sequence, time, headers, data }, index) => {
    const added = headerLines({
      ...{ 'Nats-Stream': stream.name, 'Nats-Subject': subject, 'Nats-Sequence': sequence },
      ...{ 'Nats-Time-Stamp': formatTime(time), ...progress(index + 1) },
      'Nats-Last-Sequence': some[index - 1]?.sequence ?? 0,
    });
    return { subject: inbox, reply: '', headers: `${headers.slice(0, -2) || 'NATS/1.0\r\n'}${added}\r\n`, data };
  });
  const end = { ...progress(some.length), 'Nats-Last-Sequence': some.at(-1)?.sequence ?? 0 };
  return [...parts, statusMessage(inbox, '204 EOB', end)];
}
