import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { delimiter, dirname, join } from 'node:path';
import { onCleanup, tempDir } from '@muster/testing';
import { RELEASE, releaseName } from '../release.ts';

const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

export const which = (program) =>
  process.env.PATH.split(delimiter)
    .map((folder) => join(folder, program))
    .find(existsSync);

export function write(file, content) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content, { mode: 0o755 });
  return file;
}

/** A program that gives its version as nats-server does. */
export const serverOfVersion = (version) => `#!/bin/sh\necho 'nats-server: v${version}'\n`;

/** Serves a new, empty folder on loopback. */
export async function startSite() {
  const root = tempDir();
  const requests = [];
  const server = createServer(({ url }, response) => {
    requests.push(url);
    readFile(join(root, decodeURIComponent(url))).then(
      (bytes) => response.end(bytes),
      () => response.writeHead(404, { 'content-length': 0 }).end(),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onCleanup(() => server.close().closeAllConnections());
  return { root, requests, url: `http://127.0.0.1:${server.address().port}` };
}

export function publishRelease(site, program) {
  const [work, name] = [tempDir(), releaseName(process.platform, process.arch)];
  write(join(work, name, 'nats-server'), program);
  const bytes = execFileSync('tar', ['-czf', '-', name], { cwd: work });
  const lines = [`${'0'.repeat(64)}  ${name}.zip`, `${sha256(bytes)}  ${name}.tar.gz`];
  return {
    archive: write(join(site.root, RELEASE, `${name}.tar.gz`), bytes),
    sums: write(join(site.root, RELEASE, 'SHA256SUMS'), `${lines.join('\n')}\n`),
  };
}

/** A signed repository at /debian that holds the one package. */
export function publishDebianPackage(site, program) {
  const [work, root] = [tempDir(), join(site.root, 'debian')];
  const run = (command, args, input?) =>
    execFileSync(command, args, { input, cwd: work, env: { ...process.env, GNUPGHOME: work }, stdio: 'pipe' });
  const arch = run('dpkg', ['--print-architecture']).toString().trim();

  const control = `Package: nats-server\nVersion: 1\nArchitecture: ${arch}\nMaintainer: test\nDescription: test\n`;
  write(join(work, 'package/DEBIAN/control'), control);
  write(join(work, 'package/usr/sbin/nats-server'), program);
  run('dpkg-deb', ['--nocheck', '--build', 'package', 'nats.deb']);
  const deb = readFileSync(join(work, 'nats.deb'));
  write(join(root, 'pool/nats.deb'), deb);

  const index = `${control}Filename: pool/nats.deb\nSize: ${deb.length}\nSHA256: ${sha256(deb)}\n`;
  write(join(root, `dists/forky/main/binary-${arch}/Packages`), index);
  const release = [
    `Codename: forky\nDate: Sat, 01 Jan 2000 00:00:00 UTC\nArchitectures: ${arch}\nComponents: main`,
    `SHA256:\n ${sha256(index)} ${index.length} main/binary-${arch}/Packages\n`,
  ];
  try {
    run('gpg', ['--batch', '--passphrase', '', '--quick-generate-key', 'test', 'ed25519']);
    write(join(root, `dists/forky/InRelease`), run('gpg', ['--clearsign'], release.join('\n')));
    return { keyring: write(join(work, 'keyring.gpg'), run('gpg', ['--export'])) };
  } finally {
    run('gpgconf', ['--kill', 'gpg-agent']);
  }
}

/** Variables that make apt forget the machine's settings and know only the given source files. */
export function aptWithSources(files) {
  const etc = tempDir();
  for (const [name, text] of Object.entries(files)) write(join(etc, 'sources.list.d', name), text);
  return { APT_CONFIG: write(join(etc, 'test.conf'), `Dir::Etc "${etc}"; Dir::State "${etc}"; Dir::Cache "${etc}";`) };
}
