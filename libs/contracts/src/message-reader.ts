import protobuf from 'protobufjs/minimal.js';

const FIRST_NON_ASCII = 0x80;
/** A string that is cut out of a copy keeps all of that in memory, so a larger message gets none. */
const LARGEST_COPY_BYTES = 1024;

/** Cuts ASCII strings out of one copy of the message. protobufjs would join each from pieces, which stay in memory. */
export class MessageReader extends protobuf.BufferReader {
  readonly #buffer: Buffer;
  readonly #text: string | undefined;

  constructor(bytes: Uint8Array) {
    const buffer = Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    super(buffer);
    this.#buffer = buffer;
    this.#text = buffer.length <= LARGEST_COPY_BYTES ? buffer.toString('latin1') : undefined;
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
    return this.#text?.slice(start, end) ?? this.#buffer.toString('latin1', start, end);
  }
}
