import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '@muster/contracts/core';

/** The real programs that tests and benchmarks run against, with their packages on conda-forge if it has any. */
const TOOLSETS = {
  chromium: { programs: ['chromium'], packages: [] },
  kubernetes: {
    programs: ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kubectl'],
    packages: ['kubernetes-server=1.34', 'kubernetes-client=1.34', 'etcd'],
  },
  consul: { programs: ['consul'], packages: ['consul'] },
  traefik: { programs: ['traefik'], packages: ['traefik'] },
  helm: { programs: ['helm'], packages: ['kubernetes-helm'] },
  shells: { programs: ['zsh', 'fish'], packages: ['zsh', 'fish'] },
  // These come from the system's package manager.
  haproxy: { programs: ['haproxy'], packages: [] },
  rpm: { programs: ['rpm', 'rpmbuild'], packages: [] },
  systemd: { programs: ['systemd-analyze'], packages: [] },
  dig: { programs: ['dig'], packages: [] },
  prometheus: { programs: ['prometheus', 'promtool'], packages: [] },
  alertmanager: { programs: ['prometheus-alertmanager'], packages: [] },
} as const;

type Toolset = keyof typeof TOOLSETS;

const prefixOf = (toolset: string): string =>
  join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'muster', 'lab', toolset);

function find(program: string): string | undefined {
  const { CHROME_BIN = '', KUBEBUILDER_ASSETS = '', PATH = '' } = process.env;
  if (program === 'chromium' && CHROME_BIN !== '') return existsSync(CHROME_BIN) ? CHROME_BIN : undefined;
  const folders = [
    KUBEBUILDER_ASSETS,
    ...PATH.split(delimiter),
    '/usr/sbin',
    ...Object.keys(TOOLSETS).map((name) => join(prefixOf(name), 'bin')),
  ];
  return folders
    .filter(Boolean)
    .map((folder) => join(folder, program))
    .find((path) => existsSync(path));
}

export const programPath = (program: string): string => find(program) ?? program;

export const isInstalled = (toolset: Toolset): boolean => TOOLSETS[toolset].programs.every((program) => find(program));

export function howToGet(toolset: Toolset): string {
  const { programs, packages } = TOOLSETS[toolset];
  if (toolset === 'chromium') {
    return "install chromium with the system's package manager, or set CHROME_BIN to the path of any Chrome or Chromium";
  }
  if (packages.length === 0) return `install ${programs.join(', ')} with the system's package manager`;
  return `put ${programs.join(', ')} on PATH, or install micromamba, which fetches ${packages.join(', ')} from conda-forge`;
}

async function fromCondaForge(name: string, packages: readonly string[]): Promise<void> {
  const args = ['create', '-y', '-q', '-p', prefixOf(name), '--override-channels', '-c', 'conda-forge', ...packages];
  await promisify(execFile)(programPath('micromamba'), args);
}

/** The folder that holds that version of Node and its npm, which are put in the user's cache if they are missing. */
export async function installNode(version: string): Promise<string> {
  const folder = join(prefixOf(`node-${version}`), 'bin');
  if (existsSync(join(folder, 'npm'))) return folder;
  if (find('micromamba') === undefined) throw new Error(`cannot fetch Node ${version}; install micromamba`);
  await fromCondaForge(`node-${version}`, [`nodejs=${version}`]);
  return folder;
}

/** Debian's build of Prometheus leaves out `consul_sd_configs`. Undefined without micromamba. */
export async function installFullPrometheus(): Promise<string | undefined> {
  const path = join(prefixOf('full-prometheus'), 'bin', 'prometheus');
  if (!existsSync(path) && find('micromamba')) await fromCondaForge('full-prometheus', ['prometheus']);
  return existsSync(path) ? path : undefined;
}

/** Installs what is missing into the user's cache, where micromamba exists. Returns what is still missing. */
export async function installMissing(onProgress: (line: string) => void): Promise<Toolset[]> {
  const missing = (): Toolset[] => (Object.keys(TOOLSETS) as Toolset[]).filter((toolset) => !isInstalled(toolset));
  if (find('micromamba') === undefined) return missing();
  for (const toolset of missing().filter((name) => TOOLSETS[name].packages.length > 0)) {
    onProgress(`Installing ${toolset} with micromamba…`);
    await fromCondaForge(toolset, TOOLSETS[toolset].packages).catch((error: unknown) => onProgress(messageOf(error)));
  }
  return missing();
}
