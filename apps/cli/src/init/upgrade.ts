import { rm, rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import { PROBER, splitClientName } from '@muster/contracts';
import { ADMIN_USER } from '@muster/platform/credentials';
import type { Credentials } from '@muster/platform/nats';
import { hostsIn } from './certificates.ts';
import { credentialsFile, credentialsPath } from './files.ts';
import { CONFIG, type Folder } from './folder.ts';
import { ROUTE_FILES } from './nats-config.ts';
import { DEFAULT_DAYS, tlsFiles, TOKEN_TAKERS, type Files } from './tls-files.ts';
import { upgradeConfig, type Changes } from './upgrade-config.ts';

async function missingTlsFiles(folder: Folder): Promise<Files> {
  const files: Files = new Map();
  const lacking = TOKEN_TAKERS.filter((service) => folder.has('gateway/tls.key') && !folder.has(`${service}/tls.key`));
  for (const service of lacking) {
    for (const name of ['tls.crt', 'tls.key']) files.set(`${service}/${name}`, await folder.read(`gateway/${name}`));
  }
  if (Object.values(ROUTE_FILES).every((file) => folder.has(`nats/${file}`))) return files;
  const routes = await tlsFiles('routes', { hosts: hostsIn(await folder.read('nats/tls.crt')), days: DEFAULT_DAYS });
  return new Map([...files, ...routes.files]);
}

/** Brings a folder up to this release, and returns the paths that changed. One that is cut short can be run again. */
export async function upgradeFolder(
  folder: Folder,
  changes: Changes,
): Promise<{ written: string[]; removed: string[] }> {
  const before = await folder.read(CONFIG);
  const { config, logins, added, removed } = upgradeConfig(before, changes);
  const { ca } = JSON.parse(await folder.read(credentialsPath(ADMIN_USER))) as Credentials;
  const isAskedFor = (user: string): boolean => {
    const { service, cluster = '' } = splitClientName(user);
    return changes[service === PROBER ? 'locations' : 'clusters'].includes(cluster);
  };
  const files: Files = new Map([
    ...logins
      .filter(({ user }) => added.includes(user) || (isAskedFor(user) && !folder.has(credentialsPath(user))))
      .map((login) => credentialsFile({ ...login, ca })),
    ...(await missingTlsFiles(folder)),
  ]);
  // Last, since it is what tells the next run which of the others are done.
  if (config !== before) files.set(CONFIG, config);

  await folder.replace(files);
  for (const user of removed) {
    await rm(join(folder.path, credentialsPath(user)), { force: true });
    // It stays if the admin keeps anything else in it.
    await rmdir(join(folder.path, user)).catch(() => undefined);
  }
  return { written: [...files.keys()], removed: removed.map(credentialsPath) };
}
