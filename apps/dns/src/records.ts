import { isIPv4 } from 'node:net';
import { encode, type Answer } from 'dns-packet';
import { HEADER_BYTES } from './query.ts';

/** A record of an answer, ready to be copied into a response. */
export interface Encoded {
  readonly bytes: Buffer;
  /** The address records of an SRV record's target. Records with the same target share them. */
  readonly additionals?: readonly Buffer[];
}

/** The records of one name, by type. */
export type Records = (type: number) => readonly Encoded[];

const THE_NAME_ASKED = Buffer.from([0xc0, HEADER_BYTES]);

export const encodeRecord = (record: Answer): Buffer => encode({ answers: [record] }).subarray(HEADER_BYTES);

/** Its name is a pointer to the question, so the same bytes serve every spelling, and give it back as it came. */
export const encodeAnswer = (record: Answer): Buffer =>
  Buffer.concat([THE_NAME_ASKED, encodeRecord({ ...record, name: '.' }).subarray(1)]);

export const addressRecord = (address: string, ttl: number, name = '.'): Answer => ({
  name,
  type: isIPv4(address) ? 'A' : 'AAAA',
  ttl,
  data: isIPv4(address) ? address : withoutDots(address),
});

/** dns-packet misreads some of the IPv6 addresses that end in IPv4's notation. */
const withoutDots = (address: string): string => new URL(`http://[${address}]`).hostname.slice(1, -1);

/** An IP address as one label: its bytes in hexadecimal. */
export const labelOfAddress = (address: string): string =>
  encodeRecord(addressRecord(address, 0)).toString('hex', 1 + 10);

/** The label of a dual-stack instance is that of its IPv4 address, and then that of its IPv6 address. */
export const labelOfAddresses = (addresses: readonly string[]): string =>
  addresses
    .map(labelOfAddress)
    .sort((a, b) => a.length - b.length)
    .join('');

export function addressesOfLabel(label: string): string[] {
  const [, v4, v6] = /^([\da-f]{8})?([\da-f]{32})?$/.exec(label) ?? [];
  return [v4 ? Buffer.from(v4, 'hex').join('.') : [], v6 ? v6.replace(/.{4}(?!$)/g, '$&:') : []].flat();
}
