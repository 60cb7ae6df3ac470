import { addSettings, examples, type Flags } from '@muster/platform/command';
import type { Command } from 'commander';
import { runDev } from '../dev/run.ts';
import { devSettings, sharedSettings } from '../dev/settings.ts';
import { ALL, loadServices } from '../serve/together.ts';

export async function define(command: Command): Promise<void> {
  const services = await loadServices(ALL.filter((name) => name !== 'auth'));
  addSettings(command, { ...devSettings, ...sharedSettings(services) })
    .description('Run NATS and every service on loopback, with no credentials. Gets nats-server if it is missing.')
    .action((flags: Flags) => runDev(services, flags));
  examples(command, {
    'With a small fleet to look at': 'muster dev --demo',
    'Notice a lost agent sooner': 'muster dev --heartbeat-interval 500ms --lease 2s',
    'For a test: free ports, which are written to ./data/endpoints.json': 'muster dev --port 0 --data-dir ./data',
  });
}
