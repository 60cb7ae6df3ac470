// NATS's client protocol, from the server's side.
import { NO_DATA, type Message } from './message.ts';

export type Command =
  | { readonly type: 'ping' }
  | { readonly type: 'subscribe'; readonly id: string; readonly filter: string }
  | { readonly type: 'unsubscribe'; readonly id: string }
  | { readonly type: 'publish'; readonly message: Message };

const CRLF = '\r\n';

/** Splits what one client sends into commands, wherever its packets happen to end. */
export class CommandReader {
  #rest: Buffer = NO_DATA;

  *read(packet: Buffer): Iterable<Command> {
    this.#rest = this.#rest.length === 0 ? packet : Buffer.concat([this.#rest, packet]);
    for (let end; (end = this.#rest.indexOf('\n')) >= 0;) {
      const bytes = this.#rest;
      const line = bytes.toString('utf8', 0, end - 1);
      const [verb, subject = '', ...words] = line.split(/ +/);
      const start = end + 1;
      if (verb === 'PUB' || verb === 'HPUB') {
        const stop = start + Number(words.pop());
        if (bytes.length < stop + CRLF.length) return;
        const dataStart = start + (verb === 'HPUB' ? Number(words.pop()) : 0);
        this.#rest = bytes.subarray(stop + CRLF.length);
        const [headers, data] = [bytes.toString('utf8', start, dataStart), bytes.subarray(dataStart, stop)];
        yield { type: 'publish', message: { subject, reply: words[0] ?? '', headers, data } };
        continue;
      }
      this.#rest = bytes.subarray(start);
      if (verb === 'PING') yield { type: 'ping' };
      else if (verb === 'SUB' && words.length === 1) yield { type: 'subscribe', filter: subject, id: words[0] ?? '' };
      else if (verb === 'UNSUB' && words.length === 0) yield { type: 'unsubscribe', id: subject };
      else if (verb !== 'CONNECT') throw notSimulated(`the command "${line}"`);
    }
  }
}

export function encodeDelivery(subscription: string, { subject, reply, headers, data }: Message): Buffer {
  const headerBytes = Buffer.byteLength(headers);
  const target = reply === '' ? `${subject} ${subscription}` : `${subject} ${subscription} ${reply}`;
  const line =
    headers === '' ? `MSG ${target} ${data.length}` : `HMSG ${target} ${headerBytes} ${headerBytes + data.length}`;
  return Buffer.concat([Buffer.from(line + CRLF + headers), data, Buffer.from(CRLF)]);
}

/** A wrong answer would pass for NATS's, so what is not simulated ends the run. */
export const notSimulated = (what: string): Error =>
  new Error(`the simulated NATS does not know ${what}; add it to libs/testing/src/simulated-nats`);
