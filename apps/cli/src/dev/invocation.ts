import { existsSync, realpathSync } from 'node:fs';
import { delimiter, dirname, join, relative } from 'node:path';

/** The built command's own file. The rest of the bundle lies beside it. */
export const entryFile = (): string => realpathSync(process.argv[1] ?? '');

export const bundledFile = (name: string): string => join(dirname(entryFile()), name);

const quote = (word: string): string => (/^[\w./@+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

/**
 * What to type in another terminal to run this same command. Never `npx muster`: outside a checkout, that would
 * download and run whichever package has the name.
 */
export function invocation(): string {
  const entry = entryFile();
  // npm and npx add folders to PATH that the user's own shell does not have.
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => !folder.includes('node_modules'));
  const onPath = folders.map((folder) => join(folder, 'muster')).find(existsSync);
  if (onPath !== undefined && realpathSync(onPath) === entry) return 'muster';
  const fromHere = relative(process.cwd(), entry);
  return `node ${quote(fromHere.startsWith('..') ? entry : fromHere)}`;
}
