import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build, type Plugin } from 'esbuild';
import { forNode } from '../build/bundle-options.ts';
import type { Plant } from './plants.ts';

/** The source of the plant's file, with the bug in it. */
export function plantedSource({ file, text, replacement }: Plant): string {
  const parts = readFileSync(file, 'utf8').split(text);
  if (parts.length === 2) return parts.join(replacement);
  throw new Error(`${file} has "${text}" ${parts.length - 1} times, not once; bring tools/chaos/plants.ts up to date`);
}

/** Bundles a copy of the command that has the bug, and returns its file. */
export async function bundleWith(plant: Plant, folder: string): Promise<string> {
  const contents = plantedSource(plant);
  const planter: Plugin = {
    name: 'plant',
    setup(bundler) {
      bundler.onLoad({ filter: /\.ts$/ }, ({ path }) =>
        path === resolve(plant.file) ? { contents, loader: 'ts' } : undefined,
      );
    },
  };
  const outdir = join(folder, 'planted');
  const { metafile } = await build({
    ...forNode,
    plugins: [planter, ...(forNode.plugins ?? [])],
    entryPoints: { muster: 'apps/cli/src/main.ts' },
    outdir,
    outExtension: { '.js': '.mjs' },
    metafile: true,
  });
  if (!(plant.file in metafile.inputs))
    throw new Error(`${plant.file} is no part of the command; bring tools/chaos/plants.ts up to date`);
  return join(outdir, 'muster.mjs');
}
