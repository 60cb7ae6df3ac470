import { mkdir, mkdtemp, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { isIP } from 'node:net';
import { dirname, join, resolve } from 'node:path';
import { isDnsSubdomain, messageOf, MusterError, systemCodeOf } from '@muster/contracts/core';
import { examples } from '@muster/platform/command';
import type { Command } from 'commander';
import { listFlag } from '../flags.ts';
import { generateFiles } from '../init/files.ts';
import { print } from '../output/print.ts';

type Flags = Readonly<{ hosts?: string; natsCluster?: string; natsFolder?: string; storeGb?: string; tls: boolean }>;

/** A replica that reaches its own server's limit can come to differ from the others for good. The account's limit is clean. */
const CLUSTER_STORE_GB = '15';

export function define(command: Command): void {
  command
    .description("Write NATS's configuration, each service's credentials, certificates and the first admin token.")
    .argument('<folder>', 'a folder that is new or empty')
    .addOption(
      listFlag('--hosts <names>', 'the names and addresses of NATS and the gateway, with commas between', String),
    )
    .addOption(listFlag('--nats-cluster <names>', 'the hosts of a NATS cluster, with commas between', String))
    .option('--nats-folder <path>', 'where NATS will find its folder, if not in <folder>')
    .option(
      '--store-gb <number>',
      `the most that the store may hold, over all its replicas; ${CLUSTER_STORE_GB} on a cluster`,
    )
    .option('--no-tls', 'leave the bus unencrypted, for a network that encrypts by itself')
    .action(init);
  examples(command, { 'For a server': 'muster init /etc/muster --hosts muster.example.com' });
}

function readHosts(flag: string, given = ''): string[] {
  const hosts = given
    .split(',')
    .map((host) => host.trim().toLowerCase())
    .filter(Boolean);
  const wrong = hosts.find((host) => !isIP(host) && !isDnsSubdomain(host.replace(/^\*\./, '')));
  if (wrong === undefined) return hosts;
  throw new MusterError(
    'usage',
    `${flag}: ${JSON.stringify(wrong)} is no host name or address; leave out any scheme and port`,
  );
}

function readGigabytes(given: string | undefined): number | undefined {
  if (given === undefined) return undefined;
  if (/^[1-9]\d{0,5}$/.test(given)) return Number(given) * 1e9;
  throw new MusterError(
    'usage',
    `--store-gb: ${JSON.stringify(given)} is not a number of gigabytes; write one like 20`,
  );
}

/** All of the files appear at once, or none. */
async function writeFolder(folder: string, files: ReadonlyMap<string, string>): Promise<void> {
  await mkdir(dirname(folder), { recursive: true });
  const draft = await mkdtemp(`${folder}.`);
  try {
    for (const [name, content] of files) {
      await mkdir(dirname(join(draft, name)), { recursive: true, mode: 0o700 });
      await writeFile(join(draft, name), content, { mode: name.endsWith('.crt') ? 0o644 : 0o600, flush: true });
    }
    await rename(draft, folder);
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

async function init(given: string, { hosts, natsCluster, natsFolder, storeGb, tls }: Flags): Promise<void> {
  const folder = resolve(given);
  const peers = [...new Set(readHosts('--nats-cluster', natsCluster))];
  if (natsCluster !== undefined && peers.length < 3) {
    throw new MusterError('usage', '--nats-cluster: fewer than three servers survive no failure; name three or more');
  }
  const facts = {
    hosts: [...readHosts('--hosts', hosts), ...peers],
    peers,
    storeBytes: readGigabytes(storeGb ?? (peers.length > 0 ? CLUSTER_STORE_GB : undefined)),
    tlsFolder: tls ? (natsFolder ?? join(folder, 'nats')) : undefined,
  };
  if ((await readdir(folder).catch(() => [])).length > 0) {
    throw new MusterError(
      'conflict',
      `${folder} is not empty, and credentials are never overwritten; choose another folder`,
    );
  }
  await writeFolder(folder, await generateFiles(facts)).catch((error: unknown) => {
    const cure = systemCodeOf(error) === 'EBUSY' ? 'name a folder inside it' : 'choose a folder that you can write to';
    throw new MusterError('invalid', `cannot write ${folder}: ${messageOf(error)}; ${cure}`);
  });
  print([
    `Wrote ${folder}. Give each program its own folder, and no other:`,
    '',
    `  nats-server --config ${join(given, 'nats/nats.conf')} --store_dir DATA${peers.length > 0 ? ' --name HOST' : ''}`,
    `  muster serve SERVICE --credentials ${join(given, 'SERVICE/credentials.json')}`,
    '',
    `Agents and clients need ${join(given, 'ca.crt')}. The admin's token is in ${join(given, 'admin/token')}.`,
  ]);
}
