// Bundles the `muster` command and the SDK with all that they need. Each command is a chunk that loads on demand.
import { execFile } from 'node:child_process';
import { chmod, rm } from 'node:fs/promises';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { forNode } from './bundle-options.ts';
import { buildConsole } from './console.ts';
import { writeNotices } from './notices.ts';

/** Rolls the SDK's types into one file. It runs beside the bundler, in processes of its own. */
async function buildTypes(): Promise<void> {
  const run = promisify(execFile);
  await run('node_modules/.bin/tsc', ['--project', 'libs/sdk/tsconfig.types.json']);
  await run('node_modules/.bin/api-extractor', ['run', '--config', 'libs/sdk/api-extractor.json']);
  await rm('dist/declarations', { recursive: true });
}

await rm('dist', { recursive: true, force: true });
const types = buildTypes();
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

await writeNotices('dist', [command.metafile, await buildConsole('dist/console')]);
await types;
