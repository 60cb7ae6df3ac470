// What the generated code reads and writes messages with.
import protobuf from 'protobufjs/minimal.js';

/** These stand for every empty list and map. A frozen array would slow down each loop that meets it. */
export const NO_ITEMS: readonly never[] = [];
export const NO_ENTRIES: Readonly<Record<string, never>> = Object.freeze({});
export const NO_BYTES = new Uint8Array();

const FIRST_NON_ASCII = 0x80;
/** A string that is cut out of a copy keeps all of that in memory, so a larger message gets none. */
const LARGEST_COPY_BYTES = 1024;
/** V8 copies a slice of up to this length, and has a longer one point to the whole. */
const LONGEST_WORD = 12;
const WORD_SLOTS = 1024;
/** Most strings are a few words that come again and again, such as `healthy`. By a hash of their bytes. */
const words = Array.from({ length: WORD_SLOTS }, () => '');

export type Writer = protobuf.Writer;

export class Reader extends protobuf.BufferReader {
  declare buf: Buffer;
  #copy: string | undefined;

  /** Where the message that starts here ends. */
  end(): number {
    return this.uint32() + this.pos;
  }

  /** After the last field of a message. */
  requireEnd(end: number): void {
    if (this.pos !== end) throw new RangeError('a field is longer than its message');
  }

  skipField(tag: number): void {
    this.skipType(tag & 7, 0, tag >>> 3);
  }

  /** A uint64, without the detour through a Long. */
  number(): number {
    for (let value = 0, weight = 1; weight < 2 ** 64 && this.pos < this.len; weight *= 128) {
      const byte = this.buf[this.pos++] ?? 0;
      value += (byte & 0x7f) * weight;
      if (byte < 0x80) return value;
    }
    throw new RangeError('a number has no end');
  }

  /** Cuts ASCII out of one copy of the message. protobufjs would join each string from pieces, which stay in memory. */
  text(): string {
    const { buf, pos } = this;
    const length = buf[pos] ?? FIRST_NON_ASCII;
    const start = pos + 1;
    const end = start + length;
    // A length above 127 takes more than a byte.
    if (length >= FIRST_NON_ASCII || end > this.len) return this.stringVerify();
    let bits = 0;
    let hash = length;
    for (let at = start; at < end; at++) {
      const byte = buf[at] ?? 0;
      bits |= byte;
      hash = (hash * 31 + byte) & (WORD_SLOTS - 1);
    }
    if (bits >= FIRST_NON_ASCII) return this.stringVerify();
    this.pos = end;
    if (length > LONGEST_WORD) return this.#cut(start, end);
    const word = words[hash] ?? '';
    let same = word.length === length ? 0 : -1;
    while (same >= 0 && same < length) same = word.charCodeAt(same) === buf[start + same] ? same + 1 : -1;
    return same === length ? word : (words[hash] = this.#cut(start, end));
  }

  /** Reads one entry into a map that is being decoded. */
  entry<Value>(
    map: Readonly<Record<string, Value>>,
    valueTag: number,
    read: (reader: Reader) => Value,
    zero: Value,
  ): Record<string, Value> {
    const end = this.end();
    let key = '';
    let value = zero;
    while (this.pos < end) {
      const tag = this.tag();
      if (tag === 10) key = this.text();
      else if (tag === valueTag) value = read(this);
      else this.skipField(tag);
    }
    this.requireEnd(end);
    // An assignment would take it for the prototype.
    if (key === '__proto__') return { ...map, [key]: value };
    const entries: Record<string, Value> = map === NO_ENTRIES ? {} : map;
    entries[key] = value;
    return entries;
  }

  #cut(start: number, end: number): string {
    if (this.len > LARGEST_COPY_BYTES) return this.buf.toString('latin1', start, end);
    return (this.#copy ??= this.buf.toString('latin1')).slice(start, end);
  }
}

/** Adds to a list that is being decoded. */
export function append<Item>(list: readonly Item[], item: Item): readonly Item[] {
  if (list === NO_ITEMS) return [item];
  (list as Item[]).push(item);
  return list;
}
