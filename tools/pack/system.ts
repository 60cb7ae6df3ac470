// Packs muster-agent and muster-server for Debian's and Red Hat's families.
import { execFileSync, spawnSync } from 'node:child_process';
import { copyFile, mkdir, rename } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { findNatsServer } from '@muster/platform/nats-server';
import { Option, program } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { FORMATS } from './formats.ts';
import { systemPackages } from './packages.ts';
import { staged, under } from './runtime.ts';

program
  .name('npm run pack:system --')
  .argument('[folder]', 'where to write the packages', 'packages')
  .addOption(new Option('--format <format>', 'build only this one').choices(Object.keys(FORMATS)))
  .option('--as-version <version>', 'the version that they go by', manifest.version)
  .option('--quick', 'leave them uncompressed', false)
  .parse();
const [folder] = program.processedArgs as [string];
const { format, asVersion, quick } = program.opts<{ format?: string; asVersion: string; quick: boolean }>();
if (!/^\d[\w.~]*$/.test(asVersion)) program.error(`error: ${asVersion} is no version; write one like 1.2.0`);

const formats = Object.entries(FORMATS).flatMap(([name, each]) => (name === (format ?? name) ? each : []));
for (const { program: needed } of formats) {
  if (spawnSync(needed, ['--version']).error)
    program.error(`error: ${needed} is not installed; install it, or choose the other format with --format`);
}

// The packages' files are readable by all, whoever packs them.
process.umask(0o022);
await mkdir(folder, { recursive: true });
for (const pack of systemPackages(await findNatsServer({ onProgress: console.error }))) {
  for (const each of formats) {
    await staged(under('root', pack.contents), async (stage) => {
      execFileSync('chmod', ['-R', 'u=rwX,go=rX', join(stage, 'root')]);
      const built = await each.build(pack, { stage, version: asVersion, isQuick: quick });
      const file = join(folder, basename(built));
      await copyFile(built, `${file}.part`);
      await rename(`${file}.part`, file);
      console.log(`Wrote ${file}`);
    });
  }
}
