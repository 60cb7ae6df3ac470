import { cp } from 'node:fs/promises';
import { build, type Metafile } from 'esbuild';

/** Bundles the page that the gateway serves from beside its own code. */
export async function buildConsole(outdir: string): Promise<Metafile> {
  await cp('apps/console/public', outdir, { recursive: true });
  const page = await build({
    metafile: true,
    entryPoints: ['apps/console/src/main.tsx', 'apps/console/src/styles/main.css'],
    outdir,
    entryNames: 'app',
    bundle: true,
    minify: true,
    format: 'iife',
    target: ['chrome123', 'firefox124', 'safari17.5'],
    logLevel: 'warning',
    plugins: [
      {
        // The model has a function that needs Node. The console does not call it, so its import can go.
        name: 'drop-node-imports',
        setup: (bundler) => bundler.onResolve({ filter: /^node:/ }, () => ({ external: true, sideEffects: false })),
      },
    ],
  });
  return page.metafile;
}
