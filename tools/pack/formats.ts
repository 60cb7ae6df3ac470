import { execFileSync } from 'node:child_process';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import manifest from '../../package.json' with { type: 'json' };
import { afterInstall, beforeRemoval, settingsOf, UNITS, type SystemPackage } from './packages.ts';

interface Job {
  /** A folder for anything, with the package's files under `root`. */
  readonly stage: string;
  readonly version: string;
  /** Leaves it uncompressed. */
  readonly isQuick: boolean;
}

interface Format {
  readonly program: string;
  /** Returns the file, which is in the stage. */
  build(pack: SystemPackage, job: Job): Promise<string>;
}

const isArm = process.arch === 'arm64';
const run = (program: string, args: readonly string[]): string =>
  execFileSync(program, args, { stdio: 'pipe', encoding: 'utf8' });

async function buildDeb(pack: SystemPackage, { stage, version, isQuick }: Job): Promise<string> {
  const architecture = isArm ? 'arm64' : 'amd64';
  const script = (cases: string, body: string): string =>
    `#!/bin/sh\nset -e\ncase $1 in ${cases}) ;; *) exit 0 ;; esac\n${body}`;
  const files = {
    control: `\
Package: ${pack.name}
Version: ${version}
Architecture: ${architecture}
Maintainer: Muster's developers
Installed-Size: ${parseInt(run('du', ['-sk', '--apparent-size', join(stage, 'root')]))}
Section: admin
Priority: optional
Depends: libc6, libstdc++6, passwd
Description: ${pack.summary}
 ${manifest.description}.
`,
    conffiles: `${settingsOf(pack).join('\n')}\n`,
    postinst: script('configure|abort-remove', afterInstall(pack)),
    prerm: script('remove', beforeRemoval(pack)),
  };
  const folder = join(stage, 'root/DEBIAN');
  await mkdir(folder);
  for (const [name, text] of Object.entries(files))
    await writeFile(join(folder, name), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  const file = join(stage, `${pack.name}_${version}_${architecture}.deb`);
  run('dpkg-deb', ['--root-owner-group', `-Z${isQuick ? 'none' : 'gzip'}`, '--build', join(stage, 'root'), file]);
  return file;
}

async function buildRpm(pack: SystemPackage, { stage, version, isQuick }: Job): Promise<string> {
  const spec = `\
# Node and NATS are packed as their makers built them.
%global __os_install_post %{nil}
%global _build_id_links none
%global _binary_payload ${isQuick ? 'w0' : 'w6'}.gzdio
Name: ${pack.name}
Version: ${version}
Release: 1
Summary: ${pack.summary}
License: ${manifest.license}
AutoReqProv: no
Requires(post): /usr/sbin/useradd, /usr/sbin/update-alternatives

%description
${manifest.description}.

%install
cp -al "%{_topdir}/root/." "%{buildroot}"

%post
${afterInstall(pack)}
%preun
[ "$1" = 0 ] || exit 0
${beforeRemoval(pack)}
%files
%defattr(-,root,root)
/opt/${pack.name}
/${UNITS}/*
%dir /etc/muster
${settingsOf(pack)
  .map((path) => `%config(noreplace) ${path}\n`)
  .join('')}`;
  await writeFile(join(stage, 'package.spec'), spec);
  run('rpmbuild', ['-bb', '--define', `_topdir ${stage}`, join(stage, 'package.spec')]);
  const architecture = isArm ? 'aarch64' : 'x86_64';
  return join(stage, 'RPMS', architecture, `${pack.name}-${version}-1.${architecture}.rpm`);
}

export const FORMATS: Readonly<Record<string, Format>> = {
  deb: { program: 'dpkg-deb', build: buildDeb },
  rpm: { program: 'rpmbuild', build: buildRpm },
};
