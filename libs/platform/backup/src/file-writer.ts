import { createHash, randomBytes } from 'node:crypto';
import { closeSync, fsyncSync, openSync, readSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { gzipSync } from 'node:zlib';
import { messageOf, MusterError } from '@muster/contracts/core';
import type { Scope } from '@muster/platform/runtime';
import { FILE_FORMAT, LENGTH_BYTES, OPENING_BYTES, readOpening, SIGNATURE } from './format.ts';

/**
 * Writes a backup under another name, and gives it its own once it is whole and on disk. Writes block, which holds the
 * store's delivery to the pace of the disk.
 */
export class FileWriter {
  readonly #hash = createHash('sha256');
  readonly #draft: string;
  readonly #descriptor: number;

  /** The draft is gone when the scope ends. */
  constructor(
    scope: Scope,
    private readonly path: string,
  ) {
    if (!this.#attempt(() => isReplaceable(path))) {
      throw new MusterError('conflict', `${path} exists and is no backup, so it is kept; name another file`);
    }
    this.#draft = `${path}.${randomBytes(4).toString('hex')}.part`;
    this.#descriptor = this.#attempt(() => openSync(this.#draft, 'wx', 0o600));
    scope.defer(() => {
      closeSync(this.#descriptor);
      rmSync(this.#draft, { force: true });
    });
    this.#write(Buffer.from(`${SIGNATURE}${FILE_FORMAT}\n`));
  }

  add(part: Uint8Array): void {
    const packed = gzipSync(part, { level: 1 });
    const length = Buffer.alloc(LENGTH_BYTES);
    length.writeUInt32BE(packed.length);
    this.#write(Buffer.concat([length, packed]));
  }

  finish(): void {
    this.#attempt(() => {
      writeFileSync(this.#descriptor, this.#hash.digest());
      fsyncSync(this.#descriptor);
      renameSync(this.#draft, this.path);
      reading(dirname(this.path), fsyncSync);
    });
  }

  #write(bytes: Buffer): void {
    this.#hash.update(bytes);
    this.#attempt(() => writeFileSync(this.#descriptor, bytes));
  }

  #attempt<T>(action: () => T): T {
    try {
      return action();
    } catch (cause) {
      const cure = 'name a file in a folder that you can write to, and that has room';
      throw new MusterError('invalid', `cannot write ${this.path} (${messageOf(cause)}); ${cure}`, { cause });
    }
  }
}

function reading<T>(path: string, use: (descriptor: number) => T): T {
  const descriptor = openSync(path, 'r');
  try {
    return use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

function isReplaceable(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return true;
  if (!stats.isFile()) return false;
  const opening = Buffer.alloc(OPENING_BYTES);
  return reading(path, (descriptor) => readSync(descriptor, opening)) === 0 || readOpening(opening) !== undefined;
}
