import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { run } from './run.ts';

const SUITE = 'forky';
export const DEBIAN_KEYRING = '/usr/share/keyrings/debian-archive-keyring.gpg';

/** The Debian mirrors in the output of `apt-get update --print-uris`, which covers every format of source list. */
export function debianMirrors(printedUris: string): string[] {
  const mainIndexes = printedUris.matchAll(/^'(\S+\/debian(?:\.list)?)\/dists\/[a-z]+\/main\/binary-/gm);
  return [...new Set(Array.from(mainIndexes, ([, mirror = '']) => mirror))];
}

/** Unpacks Debian 14's package below `workDir` and gives the binary's path. apt checks it against the keyring. */
export async function fetchFromDebian(workDir: string, keyring: string, env: NodeJS.ProcessEnv): Promise<string> {
  const mirrors = debianMirrors(await run('apt-get', ['update', '--print-uris'], { env }));
  if (mirrors.length === 0) throw new Error('apt has no Debian mirror');

  // Other makers' repositories may look like a mirror, so each gets its turn.
  let failure: unknown;
  for (const [index, mirror] of mirrors.entries()) {
    try {
      return await fetchFromMirror(
        join(workDir, `mirror-${index}`),
        `[signed-by=${keyring}] ${mirror} ${SUITE} main`,
        env,
      );
    } catch (error) {
      failure ??= error;
    }
  }
  throw failure;
}

async function fetchFromMirror(cwd: string, source: string, env: NodeJS.ProcessEnv): Promise<string> {
  for (const folder of ['lists/partial', 'cache', 'none']) await mkdir(join(cwd, folder), { recursive: true });
  await writeFile(join(cwd, 'sources.list'), `deb ${source}\n`);
  // The machine's hooks maintain its own lists and caches. This file is read after the machine's settings.
  const hooks = ['Pre-Invoke', 'Post-Invoke', 'Post-Invoke-Success'];
  await writeFile(join(cwd, 'apt.conf'), hooks.map((hook) => `#clear APT::Update::${hook};\n`).join(''));

  // With lists and a cache of its own, apt needs no root and changes nothing on the machine.
  const settings = Object.entries({
    'Dir::Etc::SourceList': join(cwd, 'sources.list'),
    'Dir::Etc::SourceParts': join(cwd, 'none'),
    'Dir::State::Lists': join(cwd, 'lists'),
    'Dir::State::Status': '/dev/null',
    'Dir::Cache': join(cwd, 'cache'),
    'APT::Sandbox::User': userInfo().username,
    'APT::Update::Error-Mode': 'any',
    'Acquire::Languages': 'none',
  }).flatMap(([name, value]) => ['-o', `${name}=${value}`]);
  const apt = (...args: string[]): Promise<string> =>
    run('apt-get', ['-qq', '-c', 'apt.conf', ...settings, ...args], { env, cwd });

  await apt('update');
  await apt('download', 'nats-server');
  const archive = (await readdir(cwd)).find((name) => name.endsWith('.deb'));
  if (archive === undefined) throw new Error('apt-get downloaded no package');
  await run('dpkg-deb', ['--extract', archive, 'package'], { env, cwd });
  return join(cwd, 'package/usr/sbin/nats-server');
}
