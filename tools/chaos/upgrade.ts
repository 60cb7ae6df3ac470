import { join } from 'node:path';
import type { Fault } from './faults.ts';
import { PLACES } from './secrets.ts';
import { muster } from './stage.ts';

const FIRST = ['health-aggregation', 'registration', 'kube-bridge'];

/** The steps of docs/how-to-upgrade.md, and the changelog's where they differ, from the release to this command. */
export const upgradeTo = (command: string): Fault => ({
  takes: 'everything',
  async strike({ world, hit }) {
    const { cluster, secrets, services, hosts, folder } = world;
    hit('NATS, each service, and then the agents');
    await muster(
      world,
      'backup',
      join(folder, 'backup'),
      '--nats-url',
      cluster.url,
      ...(secrets?.flagsOf('admin') ?? []),
    );
    world.installed.command = command;
    if (secrets) await muster(world, 'init', secrets.folder, '--upgrade', ...PLACES);

    await Promise.all(cluster.servers.map((server) => server.process.stop()));
    await Promise.all(cluster.servers.map((server) => server.start()));

    const first = FIRST.flatMap((service) => services.of(service));
    for (const replica of new Set([...first, ...services.all])) await replica.restart();
    for (const { agent } of hosts.all) await agent.restart();
  },
});
