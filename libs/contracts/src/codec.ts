import { MessageReader } from './message-reader.ts';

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

/** What protobufjs generates for a message. */
export interface Wire {
  encode(message: unknown): { finish(): Uint8Array };
  decode(reader: MessageReader): never;
}

export const NO_ITEMS: readonly never[] = Object.freeze([]);
export const NO_ENTRIES: Readonly<Record<string, never>> = Object.freeze({});
export const NO_BYTES = new Uint8Array();

/** protobufjs reads 64 bits as a Long, which `Number` would convert by way of text. */
export const numberOf = (value: number | { toNumber(): number }): number =>
  typeof value === 'number' ? value : value.toNumber();

export function codec<T>(wire: Wire, create: (draft?: Draft<T>) => T): Codec<T> {
  return {
    create,
    encode: (message) => wire.encode(message).finish(),
    decode: (bytes) => create(wire.decode(new MessageReader(bytes))),
  };
}
