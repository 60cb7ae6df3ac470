// Bundles the `muster` command and the SDK with all that they need. Each command is a chunk that loads on demand.
import { chmod, cp, rm } from 'node:fs/promises';
import { build } from 'esbuild';
import { forNode } from './bundle-options.ts';
import { writeDeclarations } from './declarations.ts';
import { writeNotices } from './notices.ts';

await rm('dist', { recursive: true, force: true });
const command = await build({
  ...forNode,
  metafile: true,
  entryPoints: {
    muster: 'apps/cli/src/main.ts',
    sdk: 'libs/sdk/src/index.ts',
    'demo-server': 'apps/cli/src/dev/demo-server.ts',
    'demo-restart': 'apps/cli/src/dev/demo-restart.ts',
  },
  outdir: 'dist',
});
await chmod('dist/muster.js', 0o755);
await writeDeclarations('dist/types');

await cp('apps/console/public', 'dist/console', { recursive: true });
const page = await build({
  metafile: true,
  entryPoints: ['apps/console/src/main.tsx', 'apps/console/src/styles/main.css'],
  outdir: 'dist/console',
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
await writeNotices('dist', [command.metafile, page.metafile]);
