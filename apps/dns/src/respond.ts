import { AUTHORITATIVE_ANSWER, CHECKING_DISABLED, DNSSEC_OK, RECURSION_DESIRED, TRUNCATED_RESPONSE } from 'dns-packet';
import { HEADER_BYTES, readQuery, TYPES, type Query } from './query.ts';
import type { Encoded, Records } from './records.ts';
import type { Zone } from './zone.ts';

export type Transport = 'udp' | 'tcp';

const CODES = { NOERROR: 0, FORMERR: 1, SERVFAIL: 2, NXDOMAIN: 3, NOTIMP: 4, REFUSED: 5, BADVERS: 16 };
const RESPONSE = 0x8000;
const OPCODE = 0x7800;
const CLASSES = { IN: 1, ANY: 255 };
const OPT_BYTES = 11;
/** With EDNS, the most that no path has to fragment. */
const LARGEST = { plain: 512, edns: 1232, tcp: 0xffff };
/** RFC 8482: one set of records answers a query for all. */
const FOR_ANY = [TYPES.A, TYPES.AAAA, TYPES.SOA];

interface Verdict {
  readonly code: keyof typeof CODES;
  /** Present if the zone is the authority for the answer. */
  readonly records?: readonly Encoded[];
}

type Response = Readonly<{ code: Verdict['code']; bytes: Buffer }>;

/** Undefined for a scrap, and for a response: answering those could keep two servers talking for ever. */
export function respond(zone: Zone, message: Buffer, transport: Transport, mayAsk = true): Response | undefined {
  if (message.length < HEADER_BYTES || message.readUInt16BE(2) & RESPONSE) return undefined;
  const query = readQuery(message);
  const verdict: Verdict = message.readUInt16BE(2) & OPCODE ? { code: 'NOTIMP' } : evaluate(zone, query, mayAsk);
  return { code: verdict.code, bytes: write(zone, message, query, verdict, transport) };
}

function evaluate(zone: Zone, query: Query | undefined, mayAsk: boolean): Verdict {
  if (!query) return { code: 'FORMERR' };
  if (!mayAsk) return { code: 'REFUSED' };
  const { labels, type, edns } = query;
  if (edns && edns.version > 0) return { code: 'BADVERS' };
  const isInternet = query.class === CLASSES.IN || query.class === CLASSES.ANY;
  if (!isInternet || !zone.contains(labels) || type === TYPES.AXFR || type === TYPES.IXFR) return { code: 'REFUSED' };
  // NXDOMAIN would be believed. This sends the client to another server.
  if (!zone.isLoaded) return { code: 'SERVFAIL' };
  const records = zone.find(labels);
  return records ? { code: 'NOERROR', records: ofType(records, type) } : { code: 'NXDOMAIN', records: [] };
}

const ofType = (records: Records, type: number): readonly Encoded[] =>
  type === TYPES.ANY ? (FOR_ANY.map(records).find(({ length }) => length > 0) ?? []) : records(type);

function write(zone: Zone, message: Buffer, query: Query | undefined, verdict: Verdict, transport: Transport): Buffer {
  const { code, records } = verdict;
  const { edns, end = HEADER_BYTES } = query ?? {};
  const datagram = Math.min(Math.max(edns?.size ?? 0, LARGEST.plain), LARGEST.edns);
  const parts: Buffer[] = [];
  const limit = transport === 'tcp' ? LARGEST.tcp : datagram;
  let size = end + (edns ? OPT_BYTES : 0);
  const add = (part: Buffer): boolean => {
    if (size + part.length > limit) return false;
    size += part.length;
    parts.push(part);
    return true;
  };

  const additionals = new Set<Buffer>();
  const draw = drawFrom(records ?? []);
  for (let record = draw(); record && add(record.bytes); record = draw()) {
    for (const additional of record.additionals ?? []) additionals.add(additional);
  }
  const answers = parts.length;
  const authorities = Number(records?.length === 0 && add(zone.authority));
  const isWhole = !records || (records.length === 0 ? authorities === 1 : answers === records.length);
  // A client can ask for these, so leaving some out is no truncation (RFC 2181, section 9).
  for (const additional of additionals) add(additional);

  // Zeros fill the room for the OPT record.
  const bytes = Buffer.concat([message.subarray(0, end), ...parts], size);
  const echoed = message.readUInt16BE(2) & (OPCODE | RECURSION_DESIRED | CHECKING_DISABLED);
  // After TCP there is nothing larger to try.
  const truncated = isWhole || transport === 'tcp' ? 0 : TRUNCATED_RESPONSE;
  bytes.writeUInt16BE(RESPONSE | echoed | truncated | (records ? AUTHORITATIVE_ANSWER : 0) | (CODES[code] & 0xf), 2);
  bytes.writeUInt16BE(query ? 1 : 0, 4);
  bytes.writeUInt16BE(answers, 6);
  bytes.writeUInt16BE(authorities, 8);
  bytes.writeUInt16BE(parts.length - answers - authorities + (edns ? 1 : 0), 10);
  if (edns) {
    const offset = size - OPT_BYTES;
    bytes.writeUInt16BE(TYPES.OPT, offset + 1);
    bytes.writeUInt16BE(LARGEST.edns, offset + 3);
    bytes.writeUInt8(CODES[code] >> 4, offset + 5);
    bytes.writeUInt16BE(edns.wantsDnssec ? DNSSEC_OK : 0, offset + 7);
  }
  return bytes;
}

/** The places of each list, in the order that its last draw left. */
const orders = new WeakMap<readonly unknown[], Uint32Array>();

/** Gives the items in a random order. It copies none, since an answer may hold few of very many. */
function drawFrom<T>(items: readonly T[]): () => T | undefined {
  let left = items.length;
  const known = orders.get(items);
  const order = known?.length === left ? known : new Uint32Array(left).map((_, place) => place);
  if (order !== known) orders.set(items, order);
  return () => {
    if (left === 0) return undefined;
    const at = Math.floor(Math.random() * left--);
    const place = order[at] ?? 0;
    order[at] = order[left] ?? 0;
    order[left] = place;
    return items[place];
  };
}
