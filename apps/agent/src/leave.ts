import { defaultDataDir, withSecret } from '@muster/agent/session';
import { agentCalls } from '@muster/contracts';
import { MusterError, SECOND } from '@muster/contracts/core';
import { Bus, call } from '@muster/platform/nats';
import { Host, readSettings, type Flags } from '@muster/platform/runtime';
import { readConfig } from './config/load.ts';
import { ResultsFile } from './results-file.ts';
import { leaveSettings } from './settings.ts';

const CONNECT_WITHIN_MS = 5 * SECOND;

/** Speaks as the agent, so it works whether or not that is running. Returns what to tell the user. */
export async function leaveFleet(flags: Flags): Promise<string> {
  const settings = readSettings(leaveSettings, flags);
  const { bus: options } = await readConfig(settings);
  const { dataDir = defaultDataDir(options.identity) } = settings;
  const host = new Host('silent');
  try {
    const bus = new Bus(host.context('agent'), withSecret(options, dataDir));
    if (!(await bus.whenConnected(bus.scope.clock.timeout(CONNECT_WITHIN_MS)))) {
      const cure = 'check that it is running, and the address and credentials in --nats-url or the file';
      throw new MusterError('unavailable', `cannot reach NATS at ${bus.address}; ${cure}`);
    }
    await call(bus, agentCalls.leave, { instance: '' });
    await new ResultsFile(dataDir, options.identity, host.log).remove();
    return `The agent ${options.identity.namespace}/${options.identity.name} has left the fleet.`;
  } finally {
    await host.scope.end();
  }
}
