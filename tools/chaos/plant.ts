import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build, type Plugin } from 'esbuild';
import { forNode } from '../build/bundle-options.ts';
import type { Edit } from './plants.ts';

/** The source of the file, with the edit in it. */
export function plantedSource({ file, text, replacement }: Edit): string {
  const parts = readFileSync(file, 'utf8').split(text);
  if (parts.length === 2) return parts.join(replacement);
  throw new Error(`${file} has "${text}" ${parts.length - 1} times, not once; bring the edit up to date`);
}

function planter(plant: Edit): Plugin {
  const contents = plantedSource(plant);
  return {
    name: 'plant',
    setup(bundler) {
      bundler.onLoad({ filter: /\.ts$/ }, ({ path }) =>
        path === resolve(plant.file) ? { contents, loader: 'ts' } : undefined,
      );
    },
  };
}

/** Bundles a program, with at most one edit of each file, and returns its file. */
export async function bundle(entry: string, outdir: string, edits: readonly Edit[]): Promise<string> {
  const { metafile } = await build({
    ...forNode,
    plugins: [...edits.map(planter), ...(forNode.plugins ?? [])],
    entryPoints: { muster: entry },
    outdir,
    outExtension: { '.js': '.mjs' },
    metafile: true,
  });
  for (const { file } of edits)
    if (!(file in metafile.inputs)) throw new Error(`${file} is no part of ${entry}; bring the edit up to date`);
  return join(outdir, 'muster.mjs');
}
