/**
 * A backup file is the line `muster backup 1`, parts, and the SHA-256 of all before it. A part is a length of four bytes,
 * most significant first, and that many bytes of gzipped protobuf: one BackupHeader, then BackupBatches.
 */
export const FILE_FORMAT = 1;
export const SIGNATURE = 'muster backup ';
export const LENGTH_BYTES = 4;
export const CHECKSUM_BYTES = 32;

/** The file's first bytes, which are enough to hold its first line. */
export const OPENING_BYTES = 32;

/** Undefined if they are not a backup's. */
export function readOpening(bytes: Buffer): { format: number; length: number } | undefined {
  const [line, format] = new RegExp(`^${SIGNATURE}([1-9]\\d*)\n`).exec(bytes.toString('latin1')) ?? [];
  return line === undefined ? undefined : { format: Number(format), length: line.length };
}
