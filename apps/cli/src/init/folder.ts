import { existsSync } from 'node:fs';
import { chmod, chown, mkdir, mkdtemp, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { messageOf, MusterError } from '@muster/contracts/core';
import type { Files } from './tls-files.ts';

export const CONFIG = 'nats/nats.conf';

/** What `muster init` writes, and later changes. */
export class Folder {
  constructor(readonly path: string) {}

  /** All of the files appear at once, or none. */
  async create(files: Files): Promise<void> {
    await mkdir(dirname(this.path), { recursive: true });
    const draft = await mkdtemp(`${this.path}.`);
    try {
      for (const [name, content] of files) {
        await mkdir(dirname(join(draft, name)), { recursive: true, mode: 0o700 });
        await writeFile(join(draft, name), content, { mode: name.endsWith('.crt') ? 0o644 : 0o600, flush: true });
      }
      await rename(draft, this.path);
    } finally {
      await rm(draft, { recursive: true, force: true });
    }
  }

  has(name: string): boolean {
    return existsSync(join(this.path, name));
  }

  read(name: string): Promise<string> {
    return readFile(join(this.path, name), 'utf8').catch((error: unknown) => {
      const cure = 'name the folder that "muster init" wrote';
      throw new MusterError('invalid', `cannot change ${this.path}: ${messageOf(error)}; ${cure}`);
    });
  }

  /** Each file is replaced whole, in turn. */
  async replace(files: Files): Promise<void> {
    try {
      for (const [name, content] of files) await this.#replaceFile(name, content);
    } catch (error) {
      throw new MusterError('invalid', `cannot write to ${this.path}: ${messageOf(error)}; run this as its owner`);
    }
  }

  /** Whoever could read the file can read the new one. NATS's new files are like its configuration. */
  async #replaceFile(name: string, content: string): Promise<void> {
    const [target, draft] = [join(this.path, name), join(this.path, `${name}.part`)];
    const model = name.startsWith('nats/') && !this.has(name) ? join(this.path, CONFIG) : target;
    await mkdir(dirname(target), { recursive: true, mode: 0o700 });
    await writeFile(draft, content, { mode: 0o600, flush: true });
    if (existsSync(model)) {
      const { mode, uid, gid } = await stat(model);
      await chmod(draft, mode);
      await chown(draft, uid, gid);
    }
    await rename(draft, target);
  }
}
