// Packs the SDK alone, as the npm package muster-sdk.
import { execFileSync } from 'node:child_process';
import { mkdir, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { program } from 'commander';
import { build } from 'esbuild';
import manifest from '../../package.json' with { type: 'json' };
import { forNode } from '../build/bundle-options.ts';
import { writeNotices } from '../build/notices.ts';
import { staged } from './runtime.ts';

program.name('npm run pack:sdk --').argument('[folder]', 'where to write the package', 'packages').parse();
const [folder] = program.processedArgs as [string];

const { version, license, type, engines } = manifest;
const own = {
  name: 'muster-sdk',
  description: 'Register workloads with Muster, and follow their health',
  ...{ version, license, type, engines },
  types: 'index.d.ts',
  exports: { '.': { types: './index.d.ts', default: './index.js' }, './package.json': './package.json' },
};

await mkdir(folder, { recursive: true });
const contents = { 'index.d.ts': 'dist/types/index.d.ts', 'README.md': 'libs/sdk/README.md', LICENSE: 'LICENSE' };
await staged(contents, async (outdir) => {
  const { metafile } = await build({ ...forNode, metafile: true, entryPoints: ['libs/sdk/src/index.ts'], outdir });
  await writeNotices(outdir, [metafile]);
  await writeFile(join(outdir, 'package.json'), `${JSON.stringify(own, null, 2)}\n`);
  const name = execFileSync('npm', ['pack', '--silent', '--pack-destination', resolve(folder)], { cwd: outdir });
  console.log(`Wrote ${join(folder, name.toString().trim())}`);
});
