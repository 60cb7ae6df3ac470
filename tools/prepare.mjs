// npm's `prepare` step: builds dist/ for `npm pack`, for an install from a git URL, and after `npm ci` in a checkout.
// Plain JavaScript, since there may be no packages yet.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

const { env } = process;

/**
 * To install from git, npm runs `npm install` in a temporary clone. That inherits `--global`, and so puts a link to the
 * clone where the package is about to be unpacked. Left there, it would dangle once the clone is deleted.
 */
function undoLinkToClone() {
  if (env._PACOTE_NO_PREPARE_ === undefined || env.npm_config_global_prefix === undefined) return;
  const { name } = JSON.parse(readFileSync('package.json', 'utf8'));
  const installed = join(env.npm_config_global_prefix, 'lib/node_modules', name);
  if (!existsSync(installed) || realpathSync(installed) !== realpathSync('.')) return;
  unlinkSync(installed);
  mkdirSync(installed);
}

// npm 10 runs this step for a pack even when it is told to run no scripts.
if (env.npm_config_ignore_scripts !== 'true') {
  undoLinkToClone();
  // What is packed must come from the lock file's versions. After an install, npm has just seen to that.
  const isPacking = /^(pack|publish)$/.test(env.npm_command ?? '');
  const steps = [
    ...(isPacking || !existsSync('node_modules/tsx') ? [['tools/install-packages.mjs']] : []),
    ['--import', 'tsx', 'tools/generate-contracts.ts'],
    ['--import', 'tsx', 'tools/build/package.ts'],
  ];
  // They print to standard error, since scripts read the tarball's name from the standard output of `npm pack`.
  for (const args of steps) execFileSync(process.execPath, args, { stdio: ['ignore', 2, 2] });
}
