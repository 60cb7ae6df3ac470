import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Metafile } from 'esbuild';

const NOTICES = 'THIRD-PARTY-NOTICES.txt';
const PACKAGE_FOLDER = /^.*node_modules\/(@[^/]+\/)?[^/]+/;
/** What a package holds under another licence than its own, and does not say. */
const HELD: Partial<Record<string, string>> = {
  'js-hcl-parser':
    "It holds HashiCorp's HCL, compiled to JavaScript. That is under the Mozilla Public License 2.0\n" +
    '(https://mozilla.org/MPL/2.0/), and its source is at https://github.com/hashicorp/hcl.',
};

async function noticeOf(folder: string): Promise<string> {
  const manifest = await readFile(join(folder, 'package.json'), 'utf8');
  const { name, version, license = 'see its source' } = JSON.parse(manifest) as Record<string, string | undefined>;
  const files = (await readdir(folder)).filter((file) => /^(licen[cs]e|notice)(\.(md|txt))?$/i.test(file));
  // It bundles its own dependencies.
  if (name === 'standardwebhooks') files.push('dist/THIRD_PARTY_LICENSES');
  const texts = await Promise.all(files.map((file) => readFile(join(folder, file), 'utf8')));
  return [`${name} ${version} (${license})`, ...texts.map((text) => text.trim()), HELD[name ?? ''] ?? []]
    .flat()
    .join('\n\n');
}

/** Writes the licence of each package that is in the bundles, since most ask for that wherever their code goes. */
export async function writeNotices(outdir: string, bundles: readonly Metafile[]): Promise<void> {
  const inputs = bundles.flatMap(({ outputs }) => Object.values(outputs).flatMap(({ inputs }) => Object.keys(inputs)));
  const folders = new Set(inputs.flatMap((path) => PACKAGE_FOLDER.exec(path)?.[0] ?? []));
  const notices = await Promise.all([...folders].sort().map(noticeOf));
  await writeFile(join(outdir, NOTICES), `${[...new Set(notices)].join(`\n\n${'-'.repeat(80)}\n\n`)}\n`);
}
