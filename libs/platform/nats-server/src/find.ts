import { mkdir, mkdtemp, open, readdir, rename, rm, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { DAY, messageOf, MusterError, SECOND } from '@muster/contracts/core';
import { isSupportedNats, OLDEST_NATS } from '@muster/platform/nats';
import { DEBIAN_KEYRING, fetchFromDebian } from './debian.ts';
import { fetchRelease, RELEASES_URL } from './release.ts';
import { run } from './run.ts';

export interface FindOptions {
  /** Gives PATH and XDG_CACHE_HOME, and is passed to apt. */
  readonly env?: NodeJS.ProcessEnv;
  /** Where the makers' releases are, or a mirror of them. */
  readonly releasesUrl?: string;
  /** The keys that Debian's package must be signed with. */
  readonly debianKeyring?: string;
  /** Told before each download, since one takes a while. */
  readonly onProgress?: (message: string) => void;
}

/** The path of a recent enough nats-server: from PATH, from the user's cache, or fetched into that cache. */
export async function findNatsServer(options: FindOptions = {}): Promise<string> {
  const { env = process.env, releasesUrl = RELEASES_URL, debianKeyring = DEBIAN_KEYRING, onProgress } = options;
  const cached = join(cacheHome(env), 'muster', `nats-server-${process.platform}-${process.arch}`);
  const onPath = (env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  const obstacles: string[] = [];

  for (const binary of new Set([...onPath.map((folder) => join(folder, 'nats-server')), cached])) {
    const version = await versionOf(binary);
    if (version === undefined) continue;
    if (isSupportedNats(version)) return binary;
    obstacles.push(`${binary} is version ${version}`);
  }

  // Debian 14's package runs on Debian 12 and 13 too, whose own are too old.
  const sources: Record<string, (workDir: string) => Promise<string>> = {
    "Debian 14's package": (workDir) => fetchFromDebian(workDir, debianKeyring, env),
    "the makers' release": (workDir) => fetchRelease(workDir, releasesUrl, env),
  };
  for (const [name, fetchInto] of Object.entries(sources)) {
    onProgress?.(`Getting nats-server from ${name}…`);
    try {
      await install(cached, fetchInto);
      return cached;
    } catch (error) {
      obstacles.push(`${name}: ${messageOf(error)}`);
    }
  }
  throw new MusterError('unavailable', howToInstall(obstacles));
}

/** Undefined if the file is missing, does not run here or is another program. */
async function versionOf(binary: string): Promise<string | undefined> {
  const output = await run(binary, ['--version'], { env: process.env, timeout: 30 * SECOND }).catch(() => '');
  return /^nats-server: v?(\d+\.\d+\.\d+\S*)/.exec(output)?.[1];
}

function cacheHome({ XDG_CACHE_HOME = '', HOME = homedir() }: NodeJS.ProcessEnv): string {
  return isAbsolute(XDG_CACHE_HOME) ? XDG_CACHE_HOME : join(HOME, '.cache');
}

/** Each install works in a folder of its own and ends with one rename, so `target` is always absent or whole. */
async function install(target: string, fetchInto: (workDir: string) => Promise<string>): Promise<void> {
  await mkdir(dirname(target), { recursive: true });
  await removeAbandonedDownloads(dirname(target));
  const workDir = await mkdtemp(join(dirname(target), 'download-'));
  try {
    const binary = await fetchInto(workDir);
    const version = await versionOf(binary);
    if (version === undefined) throw new Error('it does not run on this machine');
    if (!isSupportedNats(version)) throw new Error(`it is version ${version}`);
    const file = await open(binary);
    await file.sync().finally(() => file.close());
    await rename(binary, target);
  } finally {
    await rm(workDir, { recursive: true, force: true });
  }
}

/** An interrupted install leaves its folder. A recent folder may belong to one that still runs. */
async function removeAbandonedDownloads(cache: string): Promise<void> {
  for (const name of (await readdir(cache)).filter((name) => name.startsWith('download-'))) {
    const folder = await stat(join(cache, name)).catch(() => undefined);
    if (folder && Date.now() - folder.mtimeMs > DAY) await rm(join(cache, name), { recursive: true, force: true });
  }
}

const howToInstall = (obstacles: readonly string[]): string =>
  [
    `Muster needs nats-server ${OLDEST_NATS} or later, and could neither find nor fetch it:`,
    ...obstacles.map((obstacle) => `  - ${obstacle}`),
    'Install it on your PATH, then try again:',
    '  Homebrew   brew install nats-server',
    '  Go         go install github.com/nats-io/nats-server/v2@latest',
    '  Download   https://github.com/nats-io/nats-server/releases',
  ].join('\n');
