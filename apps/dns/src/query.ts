export const HEADER_BYTES = 12;
const LONGEST_NAME = 255;
const LONGEST_LABEL = 63;
const POINTER = 0xc0;

export const TYPES = { A: 1, NS: 2, CNAME: 5, SOA: 6, AAAA: 28, SRV: 33, OPT: 41, IXFR: 251, AXFR: 252, ANY: 255 };

interface Edns {
  readonly version: number;
  /** The largest datagram that the client takes. */
  readonly size: number;
  readonly wantsDnssec: boolean;
}

export interface Query {
  /** See `toLabel`. */
  readonly labels: readonly string[];
  readonly type: number;
  readonly class: number;
  /** The offset at which the question ends. */
  readonly end: number;
  readonly edns: Edns | undefined;
}

/** Takes a character for each byte. DNS ignores the case of ASCII letters only, and a dot in a label divides nothing. */
export const toLabel = (bytes: string): string =>
  bytes.replace(/[A-Z.]/g, (character) => (character === '.' ? '\u2024' : character.toLowerCase()));

/**
 * Undefined if the message is malformed. dns-packet's decoder would take a name for UTF-8, lose where its labels end,
 * and decode whatever records a stranger attaches. This reads each byte once, and follows no pointer.
 */
export function readQuery(message: Buffer): Query | undefined {
  if (message.length < HEADER_BYTES || message.readUInt16BE(4) !== 1) return undefined;
  const labels: string[] = [];
  let offset = HEADER_BYTES;
  for (let length = message[offset++]; length !== 0; length = message[offset++]) {
    if (length === undefined || length > LONGEST_LABEL) return undefined;
    labels.push(toLabel(message.toString('latin1', offset, (offset += length))));
    if (offset - HEADER_BYTES >= LONGEST_NAME) return undefined;
  }
  const end = (offset += 4);

  let edns: Edns | undefined;
  const additionals = message.readUInt16BE(10);
  for (let left = message.readUInt16BE(6) + message.readUInt16BE(8) + additionals; left > 0; left--) {
    const start = offset;
    const fields = endOfName(message, start);
    if (fields + 10 > message.length) return undefined;
    offset = fields + 10 + message.readUInt16BE(fields + 8);
    if (message.readUInt16BE(fields) !== TYPES.OPT) continue;
    if (edns || left > additionals || fields !== start + 1) return undefined;
    if (endOfOptions(message, fields + 10, offset) !== offset) return undefined;
    edns = {
      size: message.readUInt16BE(fields + 2),
      version: message.readUInt8(fields + 5),
      wantsDnssec: message.readUInt8(fields + 6) >= 0x80,
    };
  }
  if (offset !== message.length) return undefined;
  return { labels, type: message.readUInt16BE(end - 4), class: message.readUInt16BE(end - 2), end, edns };
}

/** Infinity if it has none. */
function endOfName(message: Buffer, start: number): number {
  let offset = start;
  for (let length = message[offset]; length !== 0; length = message[(offset += length + 1)]) {
    if (length !== undefined && length >= POINTER) return offset + 2;
    if (length === undefined || length > LONGEST_LABEL) return Infinity;
  }
  return offset + 1;
}

function endOfOptions(message: Buffer, start: number, end: number): number {
  let offset = start;
  while (offset + 4 <= Math.min(end, message.length)) offset += 4 + message.readUInt16BE(offset + 2);
  return offset;
}
