import protobuf from 'protobufjs/minimal.js';

const FIRST_NON_ASCII = 0x80;

/** Cuts ASCII strings out of one copy of the message. protobufjs would join each from pieces, which stay in memory. */
export class MessageReader extends protobuf.BufferReader {
  readonly #text: string;

  constructor(bytes: Uint8Array) {
    const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    super(buffer);
    this.#text = buffer.toString('latin1');
  }

  override stringVerify(): string {
    const { buf, pos, len } = this;
    const length = buf[pos] ?? FIRST_NON_ASCII;
    const [start, end] = [pos + 1, pos + 1 + length];
    // A length above 127 takes more than a byte, and goes the usual way as well.
    let bits = length;
    for (let at = start; at < end; at++) bits |= buf[at] ?? 0;
    if (bits >= FIRST_NON_ASCII || end > len) return super.stringVerify();
    this.pos = end;
    return this.#text.slice(start, end);
  }
}
