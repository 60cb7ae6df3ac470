import { createHash } from 'node:crypto';
import { open, stat, type FileHandle } from 'node:fs/promises';
import { gunzipSync } from 'node:zlib';
import { BackupBatch, BackupHeader, STORE_FORMAT, type Codec } from '@muster/contracts';
import { messageOf, MusterError } from '@muster/contracts/core';
import { isReadableFormat } from '@muster/platform/store';
import protobuf from 'protobufjs/minimal.js';
import { CHECKSUM_BYTES, FILE_FORMAT, LENGTH_BYTES, OPENING_BYTES, readOpening } from './format.ts';

/** Far more than any that is written. It bounds the memory that a damaged length can claim. */
const LARGEST_PART_BYTES = 128 * 2 ** 20;
/** So is this. A decoded record takes far more memory than its bytes. */
const MOST_FIELDS = 250_000;

export const damaged = (path: string, sign: string): MusterError =>
  new MusterError('invalid', `${path} is damaged: ${sign}; copy it again, or use another backup`);

const tooNew = (path: string, what: string, found: number, known: number): MusterError =>
  new MusterError('invalid', `${path} has ${what} ${found} and this release reads format ${known}; upgrade Muster`);

/** Shows `take` each batch in order. What it has been shown is known to be sound only once this returns. */
export async function readBackup(
  path: string,
  take: (batch: BackupBatch) => Promise<void> | void,
): Promise<{ header: BackupHeader; checksum: string }> {
  const file = await openFile(path);
  try {
    const parts = new Parts(path, file, (await file.stat()).size);
    await parts.begin();
    const header = await parts.next(BackupHeader);
    if (!isReadableFormat(header.storeFormat))
      throw tooNew(path, 'records of format', header.storeFormat, STORE_FORMAT);
    while (parts.hasMore) await take(await parts.next(BackupBatch));
    return { header, checksum: await parts.end() };
  } finally {
    await file.close();
  }
}

async function openFile(path: string): Promise<FileHandle> {
  try {
    // It is read twice, which a pipe cannot be.
    if (!(await stat(path)).isFile()) throw new Error('it is no plain file');
    return await open(path);
  } catch (cause) {
    throw new MusterError('invalid', `cannot read ${path} (${messageOf(cause)}); name a file from "muster backup"`);
  }
}

function decodePart<T>(codec: Codec<T>, packed: Buffer): T {
  const bytes = gunzipSync(packed, { maxOutputLength: LARGEST_PART_BYTES });
  const reader = protobuf.Reader.create(bytes);
  for (let fields = 1; reader.pos < reader.len; fields++) {
    if (fields > MOST_FIELDS) throw new RangeError('a part has too many fields');
    reader.skipType(reader.uint32() & 7);
  }
  return codec.decode(bytes);
}

class Parts {
  readonly #hash = createHash('sha256');
  #position = 0;

  constructor(
    private readonly path: string,
    private readonly file: FileHandle,
    private readonly size: number,
  ) {}

  get hasMore(): boolean {
    return this.#position < this.size - CHECKSUM_BYTES;
  }

  async begin(): Promise<void> {
    const opening = readOpening(await this.#peek(OPENING_BYTES));
    if (!opening) throw new MusterError('invalid', `${this.path} is no backup; name a file from "muster backup"`);
    if (opening.format !== FILE_FORMAT) throw tooNew(this.path, 'format', opening.format, FILE_FORMAT);
    await this.#take(opening.length);
  }

  async next<T>(codec: Codec<T>): Promise<T> {
    const start = this.#position;
    const packed = await this.#take((await this.#take(LENGTH_BYTES)).readUInt32BE());
    try {
      return decodePart(codec, packed);
    } catch {
      throw damaged(this.path, `the part at byte ${start} does not decode`);
    }
  }

  async end(): Promise<string> {
    const checksum = this.#hash.digest();
    if (!checksum.equals(await this.#peek(CHECKSUM_BYTES))) throw damaged(this.path, 'its checksum does not match');
    return checksum.toString('hex');
  }

  async #take(length: number): Promise<Buffer> {
    if (length > Math.min(LARGEST_PART_BYTES, this.size - CHECKSUM_BYTES - this.#position)) {
      throw damaged(this.path, 'it ends too soon');
    }
    const bytes = await this.#peek(length);
    this.#position += length;
    this.#hash.update(bytes);
    return bytes;
  }

  async #peek(length: number): Promise<Buffer> {
    return (await this.file.read(Buffer.alloc(length), 0, length, this.#position)).buffer;
  }
}
