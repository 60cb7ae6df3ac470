import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '@muster/testing';
import { loadConfig } from '../load.ts';

/** `files` is the text of one file, or the files of a folder. */
export function load(files, { natsUrl, ...host } = {}) {
  const folder = tempDir();
  const all = typeof files === 'string' ? { 'agent.yaml': files } : (files ?? {});
  for (const [name, text] of Object.entries(all)) writeFileSync(join(folder, name), text);
  const config = typeof files === 'string' ? join(folder, 'agent.yaml') : files && folder;
  try {
    return loadConfig({ config, natsUrl }, { name: 'host-1', address: '192.0.2.7', env: {}, ...host });
  } catch (error) {
    throw new Error(error.message.replaceAll(`${folder}/`, ''), { cause: error });
  }
}
