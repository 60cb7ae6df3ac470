import { execFile } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { tempDir } from '@muster/testing';
import { installNode } from '@muster/testing/lab';

const exec = promisify(execFile);

/** A git repository of the checkout's files as they are now, with nothing built or installed. */
export async function snapshotCheckout() {
  const folder = tempDir();
  const { stdout } = await exec('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  for (const file of stdout.split('\0').filter(existsSync)) cpSync(file, join(folder, file));
  const settings = ['user.name=Test', 'user.email=test@example.com', 'commit.gpgsign=false'].flatMap((s) => ['-c', s]);
  for (const args of ['init -q', 'add .', 'commit -qm Snapshot']) {
    await exec('git', [...settings, ...args.split(' ')], { cwd: folder });
  }
  return folder;
}

/** A user who has that Node with its npm, an empty project, and a prefix of their own for global installs. */
export async function newUser(nodeVersion) {
  const [project, prefix] = [tempDir(), tempDir()];
  // Nothing that `npm run` has set may lead back to the checkout.
  const isOwn = (name) => /^(npm_|MUSTER_|NODE$)/.test(name) && !/registry|proxy|cafile/.test(name);
  const folders = process.env.PATH.split(delimiter).filter((folder) => !folder.includes('node_modules'));
  const bins = [join(project, 'node_modules/.bin'), join(prefix, 'bin'), await installNode(nodeVersion)];
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !isOwn(name))),
    PATH: [...bins, ...folders].join(delimiter),
    XDG_STATE_HOME: tempDir(),
    npm_config_prefix: prefix,
    npm_config_prefer_offline: 'true',
  };

  /** Rejects, with all that the program printed, if it fails. */
  const run = ([program, ...args], cwd = project) =>
    exec(program, args, { cwd, env }).catch((error) => {
      throw new Error(`${error.message}${error.stdout}`);
    });
  await run(['npm', 'init', '--yes']);
  return { project, env, run };
}
