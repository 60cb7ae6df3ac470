import { appendFileSync, readdirSync, readFileSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { tempDir } from '@muster/testing';
import { describe, expect, it } from 'vitest';
import { debianMirrors } from './debian.ts';
import { findNatsServer } from './find.ts';
import {
  aptWithSources,
  publishDebianPackage,
  publishRelease,
  serverOfVersion,
  startSite,
  which,
  write,
} from './test/downloads.ts';

const good = serverOfVersion('2.15.1');

/** A machine with an empty cache, only the given programs on PATH, and a site on loopback for all downloads. */
async function machineWith(...programs) {
  const [site, bin, home] = [await startSite(), tempDir(), join(tempDir(), "a user's home")];
  for (const program of new Set(['tar', 'gzip', ...programs].filter(which)))
    symlinkSync(which(program), join(bin, program));
  const find = ({ env = {}, ...options } = {}) =>
    findNatsServer({ ...options, releasesUrl: site.url, env: { PATH: bin, HOME: home, ...env } });
  return { site, bin, find, cache: join(home, '.cache/muster') };
}

it('takes the first server on PATH that is recent enough, and downloads nothing', async () => {
  const { site, find } = await machineWith();
  const programs = [serverOfVersion('2.9.10'), '#!/bin/sh\nexit 1\n', good, serverOfVersion('2.16.0')];
  const files = programs.map((program) => write(join(tempDir(), 'nats-server'), program));
  expect(await find({ env: { PATH: files.map(dirname).join(delimiter) } })).toBe(files[2]);
  expect(site.requests).toEqual([]);
});

it('says what it tried and how to install a server when all fails', async () => {
  const { bin, find } = await machineWith();
  write(join(bin, 'nats-server'), serverOfVersion('2.9.10'));
  await expect(find()).rejects.toThrow(
    /2\.15\.0 or later.*is version 2\.9\.10.*apt-get is not installed.*SHA256SUMS \(HTTP 404\).*brew install/s,
  );
});

describe("the makers' release", () => {
  it('is fetched once, into the cache that XDG_CACHE_HOME names', async () => {
    const [{ site, find }, env] = [await machineWith(), { XDG_CACHE_HOME: tempDir() }];
    publishRelease(site, good);
    const binary = await find({ env });
    expect([dirname(binary), readFileSync(binary, 'utf8')]).toEqual([join(env.XDG_CACHE_HOME, 'muster'), good]);
    expect(await find({ env })).toBe(binary);
    expect(site.requests).toHaveLength(2);
  });

  it('can be fetched by several at once', async () => {
    const { site, find, cache } = await machineWith();
    publishRelease(site, good);
    const binaries = await Promise.all([find(), find(), find(), find()]);
    expect(binaries.map((binary) => readFileSync(binary, 'utf8'))).toEqual([good, good, good, good]);
    expect(readdirSync(cache)).toHaveLength(1);
  });

  it('clears away what an interrupted install left long ago', async () => {
    const { site, find, cache } = await machineWith();
    publishRelease(site, good);
    for (const name of ['download-old', 'download-running']) write(join(cache, name, 'part'), '');
    utimesSync(join(cache, 'download-old'), 0, 0);
    await find();
    expect(readdirSync(cache).filter((name) => name.startsWith('download-'))).toEqual(['download-running']);
  });

  it('replaces a damaged server in the cache', async () => {
    const { site, find } = await machineWith();
    publishRelease(site, good);
    writeFileSync(await find(), '');
    expect(readFileSync(await find(), 'utf8')).toBe(good);
  });

  it.each([
    { name: 'its checksum differs', spoil: ({ archive }) => appendFileSync(archive, '!'), want: 'but SHA256SUMS says' },
    { name: 'it has no checksum', spoil: ({ sums }) => writeFileSync(sums, ''), want: 'SHA256SUMS does not list' },
    { name: 'it does not run', program: '#!/no/such/loader\n', want: 'it does not run on this machine' },
    { name: 'it is too old', program: serverOfVersion('2.14.9'), want: 'it is version 2.14.9' },
  ])('is refused, leaving nothing in the cache, if $name', async ({ program = good, spoil, want }) => {
    const { site, find, cache } = await machineWith();
    const files = publishRelease(site, program);
    spoil?.(files);
    await expect(find()).rejects.toThrow(want);
    expect(readdirSync(cache)).toEqual([]);
  });
});

it("tells Debian's mirrors from apt's other sources", () => {
  const uris = [
    'http://192.0.2.1/debian-security/dists/bookworm-security/main/binary-amd64/Packages.xz',
    'http://192.0.2.1/ubuntu/dists/noble/main/binary-amd64/Packages.xz',
    'http://192.0.2.3/linux/debian/dists/bookworm/stable/binary-amd64/Packages.xz',
    'http://192.0.2.1/debian/dists/bookworm/main/binary-amd64/Packages.xz',
    'http://192.0.2.1/debian/dists/bookworm/main/binary-all/Packages.xz',
    'mirror+file:/etc/apt/mirrors/debian.list/dists/bookworm/main/binary-amd64/Packages.xz',
  ];
  expect(debianMirrors(uris.map((uri) => `'${uri}' name 0\n`).join(''))).toEqual([
    'http://192.0.2.1/debian',
    'mirror+file:/etc/apt/mirrors/debian.list',
  ]);
});

describe.runIf(['apt-get', 'gpg', 'gpg-agent'].every(which))("Debian's package", () => {
  const packaged = serverOfVersion('2.15.0');
  // apt runs many small programs to check a signature.
  const debianMachine = () => machineWith(...readdirSync('/usr/bin').filter((name) => name !== 'nats-server'));

  it.each([
    { name: 'a one-line source', file: 'a.list', text: 'deb URL/debian bookworm main\n' },
    {
      name: 'a deb822 source',
      file: 'a.sources',
      text: 'Types: deb\nURIs: URL/debian\nSuites: bookworm\nComponents: main\n',
    },
    {
      name: 'a source after a look-alike',
      file: 'a.list',
      text: 'deb URL/other/debian stable main\ndeb URL/debian bookworm main\n',
    },
  ])('comes from the mirror in $name', async ({ file, text }) => {
    const { site, find } = await debianMachine();
    const { keyring } = publishDebianPackage(site, packaged);
    publishRelease(site, good);
    const env = aptWithSources({ [file]: text.replaceAll('URL', site.url) });
    expect(readFileSync(await find({ env, debianKeyring: keyring }), 'utf8')).toBe(packaged);
  });

  it("gives way to the makers' release if another key signed it", async () => {
    const { site, find } = await debianMachine();
    const { keyring } = publishDebianPackage(site, packaged);
    publishDebianPackage(site, packaged);
    const options = {
      env: aptWithSources({ 'a.list': `deb ${site.url}/debian bookworm main\n` }),
      debianKeyring: keyring,
    };
    await expect(find(options)).rejects.toThrow('is not signed');

    publishRelease(site, good);
    expect(readFileSync(await find(options), 'utf8')).toBe(good);
  });

  it('is passed over where apt has no Debian mirror', async () => {
    const { site, find } = await debianMachine();
    const env = aptWithSources({ 'a.list': `deb ${site.url}/ubuntu noble main\n` });
    await expect(find({ env })).rejects.toThrow('apt has no Debian mirror');
  });
});
