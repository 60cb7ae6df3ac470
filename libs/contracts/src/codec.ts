import protobuf from 'protobufjs/minimal.js';
import { Reader, type Writer } from './wire.ts';

/** A message with any of its fields left out, at any depth. */
export type Draft<T> = T extends Uint8Array | string | number | boolean | undefined
  ? T
  : T extends readonly (infer Item)[]
    ? readonly Draft<Item>[]
    : string extends keyof T
      ? T
      : { readonly [Field in keyof T]?: Draft<T[Field]> };

/** Messages are plain, immutable objects that have every field; an absent optional one is `undefined`. */
export interface Codec<T> {
  /** Fills in what the draft leaves out, and drops what the message does not have. */
  create(draft?: Draft<T>): T;
  encode(message: T): Uint8Array;
  /** Throws if the bytes are not protobuf. */
  decode(bytes: Uint8Array): T;
}

/** Its buffer serves the next message too, so that none has to be grown for each. */
let idleWriter: Writer | undefined;

/** From the functions that are generated for a message. */
export function codec<T>(
  create: (draft?: Draft<T>) => T,
  write: (writer: Writer, message: T) => Writer,
  read: (reader: Reader, end: number) => T,
): Codec<T> {
  return {
    create,
    encode(message) {
      const writer = idleWriter ?? new protobuf.BufferWriter();
      idleWriter = undefined;
      const bytes = write(writer, message).finish();
      idleWriter = writer.reset();
      return bytes;
    },
    decode(bytes) {
      const buffer = Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
      return read(new Reader(buffer), buffer.length);
    },
  };
}
