// Bundles one service alone, into dist-images/SERVICE, for its image.
import { chmod, rm } from 'node:fs/promises';
import { build } from 'esbuild';
import { forNode } from './bundle-options.ts';
import { buildConsole } from './console.ts';
import { writeNotices } from './notices.ts';

const name = process.argv[2] ?? '';
const outdir = `dist-images/${name}`;

await rm(outdir, { recursive: true, force: true });
const { metafile } = await build({
  ...forNode,
  metafile: true,
  entryPoints: { muster: `apps/${name}/src/main.ts` },
  outdir,
});
await chmod(`${outdir}/muster.js`, 0o755);
await writeNotices(outdir, name === 'gateway' ? [metafile, await buildConsole(`${outdir}/console`)] : [metafile]);
