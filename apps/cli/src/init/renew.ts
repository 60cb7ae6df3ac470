import { createPublicKey, X509Certificate } from 'node:crypto';
import { join } from 'node:path';
import { MusterError } from '@muster/contracts/core';
import type { Login } from '@muster/platform/nats';
import { authorityPath, PURPOSES, readAuthority, type Purpose } from './authority.ts';
import { hostsIn, type Authority } from './certificates.ts';
import { hasEntry, readEntry, setEntry } from './config-entries.ts';
import { CONFIG, type Folder } from './folder.ts';
import { routeUrl } from './nats-config.ts';
import { certify, PLACES, type Files, type Terms } from './tls-files.ts';

interface Renewal extends Terms {
  /** Further servers of the NATS cluster. */
  readonly peers: readonly string[];
  readonly authority: Authority | undefined;
}

/** The one that signed the certificate, since clients trust no other. */
async function signerOf(folder: Folder, purpose: Purpose, certificate: string, given?: Authority): Promise<Authority> {
  const path = join(folder.path, authorityPath(purpose));
  const kept = folder.has(authorityPath(purpose)) ? await readAuthority(path, path) : undefined;
  const signer = [kept, given].find(
    (each) => each && new X509Certificate(certificate).verify(createPublicKey(each.key)),
  );
  if (signer) return signer;
  throw new MusterError(
    'invalid',
    `the authority of the ${purpose} certificate is neither in ${path} nor given; if it is your own, give it as ` +
      '--ca-cert and --ca-key; if its key was not kept, run "muster init" into a new folder',
  );
}

function withPeers(config: string, peers: readonly string[]): string {
  if (!hasEntry(config, 'cluster'))
    throw new MusterError(
      'usage',
      '--nats-cluster: this NATS is no cluster; for one, run "muster init" into a new folder',
    );
  const cluster = readEntry(config, 'cluster') as { authorization: Login; routes: string[] };
  const routes = new Set([...cluster.routes, ...peers.map((host) => routeUrl(cluster.authorization, host))]);
  return setEntry(config, 'cluster', { ...cluster, routes: [...routes] });
}

/**
 * Signs each certificate anew, for its hosts and any more, and returns the paths that changed. The keys stay, so old
 * and new files work in any mix, as they must while they are being copied.
 */
export async function renewFolder(folder: Folder, { hosts, days, peers, authority }: Renewal): Promise<string[]> {
  const files: Files = new Map();
  for (const purpose of PURPOSES) {
    const [place = ''] = PLACES[purpose];
    const [certificate, key] = [await folder.read(`${place}.crt`), await folder.read(`${place}.key`)];
    const signer = await signerOf(folder, purpose, certificate, authority);
    const renewed = await certify(purpose, signer, key, {
      hosts: [...new Set([...hostsIn(certificate), ...hosts])],
      days,
    });
    for (const each of PLACES[purpose]) files.set(`${each}.crt`, renewed);
  }
  if (peers.length > 0) files.set(CONFIG, withPeers(await folder.read(CONFIG), peers));
  await folder.replace(files);
  return [...files.keys()];
}
