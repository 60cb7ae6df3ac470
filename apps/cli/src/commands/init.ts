import { readdir } from 'node:fs/promises';
import { isIP } from 'node:net';
import { join, resolve } from 'node:path';
import { isDnsLabel, isDnsSubdomain, messageOf, MusterError, systemCodeOf } from '@muster/contracts/core';
import { examples } from '@muster/platform/command';
import { Option, type Command } from 'commander';
import { listFlag } from '../flags.ts';
import { readAuthority } from '../init/authority.ts';
import type { Authority } from '../init/certificates.ts';
import { generateFiles } from '../init/files.ts';
import { Folder } from '../init/folder.ts';
import { renewFolder } from '../init/renew.ts';
import { DEFAULT_DAYS } from '../init/tls-files.ts';
import { DEFAULT_NAME, type Changes } from '../init/upgrade-config.ts';
import { upgradeFolder } from '../init/upgrade.ts';
import { print } from '../output/print.ts';

type Flags = Readonly<{
  hosts?: string;
  natsCluster?: string;
  natsFolder?: string;
  storeGb?: string;
  tls: boolean;
  clusters?: string;
  dropClusters?: string;
  locations?: string;
  dropLocations?: string;
  keepAdminTokens?: boolean;
  upgrade?: boolean;
  renew?: boolean;
  days?: string;
  caCert?: string;
  caKey?: string;
}>;

/** A replica that reaches its own server's limit can come to differ from the others for good. The account's limit is clean. */
const CLUSTER_STORE_GB = '15';

export function define(command: Command): void {
  command
    .description("Write NATS's configuration, each service's credentials, certificates and the first admin token.")
    .argument('<folder>', 'a folder that is new or empty, or with --upgrade or --renew an earlier one')
    .addOption(
      listFlag('--hosts <names>', 'the names and addresses of NATS and the gateway, with commas between', String),
    )
    .addOption(listFlag('--nats-cluster <names>', 'the hosts of a NATS cluster, with commas between', String))
    .addOption(
      listFlag(
        '--clusters <names>',
        `the --cluster of each bridge, with commas between, if not ${DEFAULT_NAME}`,
        String,
      ),
    )
    .addOption(
      listFlag(
        '--locations <names>',
        `the --location of each prober, with commas between, if not ${DEFAULT_NAME}`,
        String,
      ),
    )
    .option('--nats-folder <path>', 'where NATS will find its folder, if not in <folder>')
    .option(
      '--store-gb <number>',
      `the most that the store may hold, over all its replicas; ${CLUSTER_STORE_GB} on a cluster`,
    )
    .option('--no-tls', 'leave the bus unencrypted, for a network that encrypts by itself')
    .option('--days <number>', `how long the certificates last, if not ${DEFAULT_DAYS}`)
    .option('--ca-cert <file>', 'an authority of your own to sign them, with those above it')
    .option('--ca-key <file>', "that authority's key, which is not copied")
    .option('--keep-admin-tokens', 'leave the admin tokens of earlier folders valid')
    .addOption(
      new Option(
        '--upgrade',
        "give the folder this release's rights, and add any --clusters and --locations; its secrets stay",
      ).conflicts(['hosts', 'natsCluster', 'natsFolder', 'tls', 'keepAdminTokens', 'days', 'caCert', 'caKey', 'renew']),
    )
    .addOption(
      new Option('--renew', 'sign its certificates anew, and add any --hosts and --nats-cluster').conflicts([
        ...['natsFolder', 'tls', 'keepAdminTokens', 'storeGb'],
        ...['clusters', 'locations', 'dropClusters', 'dropLocations'],
      ]),
    )
    .addOption(listFlag('--drop-clusters <names>', "with --upgrade, end these clusters' credentials", String))
    .addOption(listFlag('--drop-locations <names>', "with --upgrade, end these locations' credentials", String))
    .action((folder: string, flags: Flags) => (flags.upgrade ? upgrade : flags.renew ? renew : init)(folder, flags));
  examples(command, {
    'For a server': 'muster init /etc/muster --hosts muster.example.com',
    'After installing a new release': 'muster init /etc/muster --upgrade',
    'For the bridges of a further cluster': 'muster init /etc/muster --upgrade --clusters west',
    'For a further server': 'muster init /etc/muster --renew --nats-cluster muster-4.example.com',
  });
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

function readNames(flag: string, given: string | undefined): string[] {
  const names = given?.split(',').map((name) => name.trim()) ?? [];
  const wrong = names.find((name) => !isDnsLabel(name));
  if (wrong === undefined) return [...new Set(names)];
  const sort = flag.endsWith('locations') ? 'location' : 'cluster';
  const cure = 'use up to 63 lower-case letters, digits and inner hyphens';
  throw new MusterError('usage', `${flag}: ${JSON.stringify(wrong)} is no name for a ${sort}; ${cure}`);
}

function readGigabytes(given: string | undefined): number | undefined {
  if (given === undefined) return undefined;
  if (/^[1-9]\d{0,5}$/.test(given)) return Number(given) * 1e9;
  throw new MusterError(
    'usage',
    `--store-gb: ${JSON.stringify(given)} is not a number of gigabytes; write one like 20`,
  );
}

function readDays(given = String(DEFAULT_DAYS)): number {
  if (/^[1-9]\d{0,3}$/.test(given)) return Number(given);
  throw new MusterError('usage', `--days: ${JSON.stringify(given)} is not a number of days; write one like 365`);
}

async function ownAuthority({ caCert, caKey }: Flags): Promise<Authority | undefined> {
  if (caCert === undefined && caKey === undefined) return undefined;
  if (caCert !== undefined && caKey !== undefined) return readAuthority(caCert, caKey);
  throw new MusterError('usage', '--ca-cert and --ca-key go together; give both');
}

async function renew(given: string, flags: Flags): Promise<void> {
  const peers = readHosts('--nats-cluster', flags.natsCluster);
  const written = await renewFolder(new Folder(resolve(given)), {
    hosts: [...readHosts('--hosts', flags.hosts), ...peers],
    peers,
    days: readDays(flags.days),
    authority: await ownAuthority(flags),
  });
  print([
    ...written.map((path) => `Wrote ${join(given, path)}`),
    '',
    'Copy each to where its program runs, and send NATS a SIGHUP. The services read theirs by themselves.',
  ]);
}

async function upgrade(given: string, flags: Flags): Promise<void> {
  const changes: Changes = {
    clusters: readNames('--clusters', flags.clusters),
    dropClusters: readNames('--drop-clusters', flags.dropClusters),
    locations: readNames('--locations', flags.locations),
    dropLocations: readNames('--drop-locations', flags.dropLocations),
    storeBytes: readGigabytes(flags.storeGb),
  };
  const { written, removed } = await upgradeFolder(new Folder(resolve(given)), changes);
  if (written.length === 0) return print(`${given} is up to date.`);
  const hasNewRoutes = written.some((path) => path.startsWith('nats/route'));
  print([
    ...written.map((path) => `Wrote ${join(given, path)}`),
    ...removed.map((path) => `Removed ${join(given, path)}`),
    '',
    'Copy each to where its program runs, and restart NATS.',
    ...(hasNewRoutes
      ? ["Restart a cluster's servers together, since they now know each other by a new certificate."]
      : []),
  ]);
}

async function init(given: string, flags: Flags): Promise<void> {
  const { hosts, natsCluster, natsFolder, storeGb, tls, clusters = DEFAULT_NAME, locations = DEFAULT_NAME } = flags;
  if (flags.dropLocations !== undefined) throw new MusterError('usage', '--drop-locations needs --upgrade; add that');
  if (flags.dropClusters !== undefined) throw new MusterError('usage', '--drop-clusters needs --upgrade; add that');
  const folder = resolve(given);
  const peers = [...new Set(readHosts('--nats-cluster', natsCluster))];
  if (natsCluster !== undefined && peers.length < 3) {
    throw new MusterError('usage', '--nats-cluster: fewer than three servers survive no failure; name three or more');
  }
  const facts = {
    hosts: [...readHosts('--hosts', hosts), ...peers],
    peers,
    clusters: readNames('--clusters', clusters),
    locations: readNames('--locations', locations),
    days: readDays(flags.days),
    authority: await ownAuthority(flags),
    keepsAdminTokens: flags.keepAdminTokens === true,
    storeBytes: readGigabytes(storeGb ?? (peers.length > 0 ? CLUSTER_STORE_GB : undefined)),
    tlsFolder: tls ? (natsFolder ?? join(folder, 'nats')) : undefined,
  };
  if ((await readdir(folder).catch(() => [])).length > 0) {
    throw new MusterError(
      'conflict',
      `${folder} is not empty, and credentials are never overwritten; choose another folder, or add --upgrade`,
    );
  }
  await new Folder(folder).create(await generateFiles(facts)).catch((error: unknown) => {
    const cure = systemCodeOf(error) === 'EBUSY' ? 'name a folder inside it' : 'choose a folder that you can write to';
    throw new MusterError('invalid', `cannot write ${folder}: ${messageOf(error)}; ${cure}`);
  });
  print([
    `Wrote ${folder}. Give each program its own folders, and keep admin/ off the servers:`,
    '',
    `  nats-server --config ${join(given, 'nats/nats.conf')} --store_dir DATA${peers.length > 0 ? ' --name HOST' : ''}`,
    `  muster serve all --credentials ${given}`,
    `  muster serve SERVICE --credentials ${join(given, 'SERVICE/credentials.json')}`,
    `  muster serve BRIDGE --cluster NAME --credentials ${join(given, 'BRIDGE.NAME/credentials.json')}`,
    `  muster serve prober --location NAME --allow NETWORKS --credentials ${join(given, 'prober.NAME/credentials.json')}`,
    '',
    `Agents and clients need ${join(given, 'ca.crt')}. The admin's token is in ${join(given, 'admin/token')}.`,
  ]);
}
