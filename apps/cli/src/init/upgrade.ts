import { existsSync } from 'node:fs';
import { chmod, chown, mkdir, readFile, rename, rm, rmdir, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { PROBER, splitClientName } from '@muster/contracts';
import { messageOf, MusterError } from '@muster/contracts/core';
import { ADMIN_USER } from '@muster/platform/credentials';
import type { Credentials } from '@muster/platform/nats';
import { hostsIn } from './certificates.ts';
import { credentialsFile, credentialsPath, routeFiles, tlsFiles, TOKEN_TAKERS, type Files } from './files.ts';
import { ROUTE_FILES } from './nats-config.ts';
import { upgradeConfig, type Changes } from './upgrade-config.ts';

const CONFIG = 'nats/nats.conf';

/** Brings a folder up to this release, and returns the paths that changed. One that is cut short can be run again. */
export async function upgradeFolder(
  folder: string,
  changes: Changes,
): Promise<{ written: string[]; removed: string[] }> {
  const read = (path: string): Promise<string> =>
    readFile(join(folder, path), 'utf8').catch((error: unknown) => {
      const cure = 'name the folder that "muster init" wrote';
      throw new MusterError('invalid', `cannot upgrade ${folder}: ${messageOf(error)}; ${cure}`);
    });
  const has = (path: string): boolean => existsSync(join(folder, path));

  const before = await read(CONFIG);
  const { config, logins, added, removed } = upgradeConfig(before, changes);
  const { ca } = JSON.parse(await read(credentialsPath(ADMIN_USER))) as Credentials;
  const isAskedFor = (user: string): boolean => {
    const { service, cluster = '' } = splitClientName(user);
    return changes[service === PROBER ? 'locations' : 'clusters'].includes(cluster);
  };
  const hasRoutes = Object.values(ROUTE_FILES).every((file) => has(`nats/${file}`));
  const lackingTls = has('gateway/tls.key') ? TOKEN_TAKERS.filter((service) => !has(`${service}/tls.key`)) : [];
  const pair = lackingTls.length > 0 && {
    certificate: await read('gateway/tls.crt'),
    key: await read('gateway/tls.key'),
  };
  const files: Files = new Map([
    ...logins
      .filter(({ user }) => added.includes(user) || (isAskedFor(user) && !has(credentialsPath(user))))
      .map((login) => credentialsFile({ ...login, ca })),
    ...(pair ? tlsFiles(lackingTls, pair) : []),
    ...(hasRoutes ? [] : await routeFiles(hostsIn(await read('nats/tls.crt')))),
  ]);
  // Last, since it is what tells the next run which of the others are done.
  if (config !== before) files.set(CONFIG, config);

  try {
    for (const [path, content] of files) await replaceFile(folder, path, content);
    for (const user of removed) {
      await rm(join(folder, credentialsPath(user)), { force: true });
      // It stays if the admin keeps anything else in it.
      await rmdir(join(folder, user)).catch(() => undefined);
    }
  } catch (error) {
    throw new MusterError('invalid', `cannot write to ${folder}: ${messageOf(error)}; run this as its owner`);
  }
  return { written: [...files.keys()], removed: removed.map(credentialsPath) };
}

/** Whoever could read the file can read the new one. NATS's new files are like its configuration. */
async function replaceFile(folder: string, path: string, content: string): Promise<void> {
  const [target, draft] = [join(folder, path), join(folder, `${path}.part`)];
  const model = path.startsWith('nats/') ? join(folder, CONFIG) : target;
  await mkdir(dirname(target), { recursive: true, mode: 0o700 });
  await writeFile(draft, content, { mode: 0o600, flush: true });
  if (existsSync(model)) {
    const { mode, uid, gid } = await stat(model);
    await chmod(draft, mode);
    await chown(draft, uid, gid);
  }
  await rename(draft, target);
}
