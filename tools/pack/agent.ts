// Packs the agent as a tarball, for hosts without a package manager that Muster knows.
import { execFileSync } from 'node:child_process';
import { mkdir, rename, rm } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { program } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { commandWithNode, staged, under } from './runtime.ts';

const TOP = 'muster-agent';
const usualName = `${TOP}-${manifest.version}-${process.platform}-${process.arch}.tar.gz`;

program.name('npm run pack:agent --').argument('[file]', 'its ending chooses the compression', usualName).parse();
const file = resolve(program.args[0] ?? usualName);

const contents = under(TOP, {
  ...commandWithNode(),
  'muster-agent.service': 'deploy/agent/muster-agent.service',
  'agent.yaml': 'deploy/agent/agent.yaml',
});

await mkdir(dirname(file), { recursive: true });
const draft = join(dirname(file), `.${basename(file)}`);
await staged(contents, async (stage) => {
  // Unpacked by root, it belongs to root and all can run it, whoever packed it.
  const rights = ['--owner=0', '--group=0', '--numeric-owner', '--mode=u=rwX,go=rX'];
  execFileSync('tar', ['--create', '--auto-compress', ...rights, '--file', draft, '--directory', stage, TOP]);
  await rename(draft, file);
}).finally(() => rm(draft, { force: true }));
console.log(`Wrote ${file}, with Node ${process.version}.`);
