import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build, type Plugin } from 'esbuild';
import { forNode } from '../build/bundle-options.ts';
import type { Plant } from './plants.ts';

/** The source of the plant's file, with the bug in it. */
export function plantedSource({ file, text, replacement }: Plant): string {
  const parts = readFileSync(file, 'utf8').split(text);
  if (parts.length === 2) return parts.join(replacement);
  throw new Error(`${file} has "${text}" ${parts.length - 1} times, not once; bring the planted bug up to date`);
}

function planter(plant: Plant): Plugin {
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

/** Bundles a program, with the bug if there is one, and returns its file. */
export async function bundle(entry: string, outdir: string, plant?: Plant): Promise<string> {
  const { metafile } = await build({
    ...forNode,
    plugins: [...(plant ? [planter(plant)] : []), ...(forNode.plugins ?? [])],
    entryPoints: { muster: entry },
    outdir,
    outExtension: { '.js': '.mjs' },
    metafile: true,
  });
  if (plant && !(plant.file in metafile.inputs))
    throw new Error(`${plant.file} is no part of ${entry}; bring the planted bug up to date`);
  return join(outdir, 'muster.mjs');
}
