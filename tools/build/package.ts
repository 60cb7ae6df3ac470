// Bundles the `muster` command and the SDK with all that they need. Each command is a chunk that loads on demand.
import { chmod, rm } from 'node:fs/promises';
import { build } from 'esbuild';
import { forNode } from './bundle-options.ts';
import { buildConsole } from './console.ts';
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

await writeNotices('dist', [command.metafile, await buildConsole('dist/console')]);
