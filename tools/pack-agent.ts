// Packs the built command with the Node that runs this script, for hosts that have none.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { cp, mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { program } from 'commander';
import manifest from '../package.json' with { type: 'json' };

const TOP = 'muster-agent';
const usualName = `${TOP}-${manifest.version}-${process.platform}-${process.arch}.tar.gz`;

program.name('npm run pack:agent --').argument('[file]', 'its ending chooses the compression', usualName).parse();
const file = resolve(program.args[0] ?? usualName);

/** Where Node's licence is, in its own archives and in Debian's layout. */
const nodeLicence = ['LICENSE', 'share/doc/nodejs/LICENSE']
  .map((path) => resolve(process.execPath, '../..', path))
  .find((path) => existsSync(path));
const needsLibraries = Object.entries(process.config.variables).some(
  ([name, value]) => name.startsWith('node_shared') && value === true,
);
const refuse = (cause: string): never =>
  program.error(`error: cannot pack ${process.execPath}: ${cause}; run this with a Node from nodejs.org`);
if (process.platform !== 'linux') program.error('error: the tarball is for Linux; run this there, or in a container');
if (needsLibraries) refuse('it needs libraries that another host may lack');

const contents = {
  'bin/muster': 'deploy/agent/muster',
  'muster-agent.service': 'deploy/agent/muster-agent.service',
  'agent.yaml': 'deploy/agent/agent.yaml',
  'runtime/node': process.execPath,
  'runtime/LICENSE': nodeLicence ?? refuse('its licence is not beside it'),
  dist: 'dist',
  'package.json': 'package.json',
  LICENSE: 'LICENSE',
};

await mkdir(dirname(file), { recursive: true });
const stage = await mkdtemp(join(tmpdir(), 'muster-pack-'));
const draft = join(dirname(file), `.${basename(file)}`);
try {
  for (const [name, source] of Object.entries(contents)) await cp(source, join(stage, TOP, name), { recursive: true });
  // Unpacked by root, it belongs to root and all can run it, whoever packed it.
  const rights = ['--owner=0', '--group=0', '--numeric-owner', '--mode=u=rwX,go=rX'];
  execFileSync('tar', ['--create', '--auto-compress', ...rights, '--file', draft, '--directory', stage, TOP]);
  await rename(draft, file);
} finally {
  await Promise.all([stage, draft].map((path) => rm(path, { recursive: true, force: true })));
}
console.log(`Wrote ${file}, with Node ${process.version}.`);
