// Bundles each service alone, into dist-images/SERVICE, for its image. Run it after the ordinary build.
import { chmod, cp, rm } from 'node:fs/promises';
import { build } from 'esbuild';
import { services } from '../apps/cli/src/services.ts';
import { forNode } from './bundle-options.ts';
import { NOTICES } from './notices.ts';

function entryOf(name: string, summary: string): string {
  const exported = name.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
  return `#!/usr/bin/env node
    import { serveOnly } from './serve-only.ts';
    const load = async () => (await import('@muster/apps/${name}')).${exported};
    await serveOnly('${name}', { summary: ${JSON.stringify(summary)}, load });`;
}

await rm('dist-images', { recursive: true, force: true });
for (const [name, { summary }] of Object.entries(services)) {
  await build({
    ...forNode,
    stdin: { contents: entryOf(name, summary), resolveDir: 'apps/cli/src' },
    outdir: `dist-images/${name}`,
    entryNames: 'muster',
  });
  await chmod(`dist-images/${name}/muster.js`, 0o755);
  await cp(`dist/${NOTICES}`, `dist-images/${name}/${NOTICES}`);
}
await cp('dist/console', 'dist-images/gateway/console', { recursive: true });
