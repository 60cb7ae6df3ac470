import { kinds } from '@muster/contracts';
import { LOCATIONS } from '../secrets.ts';
import { serve } from '../serve.ts';
import type { World } from '../world.ts';
import type { Running } from './part.ts';

/** It breaks as the hosts' workloads do, and is the only instance of its service. */
export const DB = 'db';
/** It is always well, and one location cannot reach it. */
const PARTNER = 'partner';

export async function startProbers(world: World): Promise<Running> {
  const { services, operator, hosts, note } = world;
  await Promise.all(
    LOCATIONS.map((place, index) => {
      const flags = ['--location', place, '--allow', index === 0 ? '127.0.0.1/32' : '127.0.0.0/8'];
      return services.start('prober', { replicas: 1, place, flags });
    }),
  );
  function declare(name: string, address: string, port: number): void {
    const checks = [{ name: 'up', httpGet: { port, path: `/${name}` }, periodSeconds: 0.25, timeoutSeconds: 10 }];
    operator.declare(kinds.Workload, name, { service: name, address, checks, probeFrom: { locations: LOCATIONS } });
  }
  declare(DB, '127.0.0.1', hosts.port);
  declare(PARTNER, '127.0.0.2', await serve(world, (_, response) => response.end(), '127.0.0.2'));
  note({ type: 'probed', workloads: [DB, PARTNER] });
  return {
    truth: () => [
      [DB, 'healthy'],
      [PARTNER, 'degraded'],
    ],
    change(round, isDrill) {
      if (!isDrill) round.every(4300, () => hosts.change(DB));
    },
  };
}
