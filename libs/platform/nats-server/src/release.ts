import { createHash } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, MINUTE } from '@muster/contracts/core';
import { run } from './run.ts';

export const RELEASES_URL = 'https://github.com/nats-io/nats-server/releases/download';
/** The version that the tests and benchmarks were run on. */
export const RELEASE = 'v2.15.1';

const ARCHITECTURES: Partial<Record<NodeJS.Architecture, string>> = { x64: 'amd64', ia32: '386', arm: 'arm7' };

export const releaseName = (platform: NodeJS.Platform, arch: NodeJS.Architecture): string =>
  `nats-server-${RELEASE}-${platform}-${ARCHITECTURES[arch] ?? arch}`;

/** Unpacks the makers' release below `workDir`, if it matches their checksum, and gives the binary's path. */
export async function fetchRelease(workDir: string, releasesUrl: string, env: NodeJS.ProcessEnv): Promise<string> {
  const folderUrl = `${releasesUrl.replace(/\/+$/, '')}/${RELEASE}`;
  const name = releaseName(process.platform, process.arch);
  const file = `${name}.tar.gz`;

  const sums = (await download(`${folderUrl}/SHA256SUMS`)).toString();
  const expected = [...sums.matchAll(/^([0-9a-f]{64}) [ *](\S+)/gm)].find((line) => line[2] === file)?.[1];
  if (expected === undefined) throw new Error(`${folderUrl}/SHA256SUMS does not list ${file}`);

  const archive = await download(`${folderUrl}/${file}`);
  const actual = createHash('sha256').update(archive).digest('hex');
  if (actual !== expected) throw new Error(`${file} has the checksum ${actual}, but SHA256SUMS says ${expected}`);

  await writeFile(join(workDir, file), archive);
  await run('tar', ['-xzf', file, `${name}/nats-server`], { env, cwd: workDir });
  return join(workDir, name, 'nats-server');
}

async function download(url: string): Promise<Buffer> {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(5 * MINUTE) });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (error) {
    // fetch says only "fetch failed", and keeps the reason in the cause.
    const reason = error instanceof Error && error.cause !== undefined ? error.cause : error;
    throw new Error(`cannot download ${url} (${messageOf(reason)})`, { cause: error });
  }
}
