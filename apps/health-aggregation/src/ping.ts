import { call, type Bus } from '@muster/bus';
import { commands, type Identity } from '@muster/contracts';

const TIMEOUT_MS = 200;

/** Whether the agent is on the bus. One whose lease ran out may be, and be unable to get a new session. */
export const isRunning = (bus: Bus, agent: Identity): Promise<boolean> =>
  call(bus, commands.ping, {}, { to: agent, timeoutMs: TIMEOUT_MS }).then(
    () => true,
    () => false,
  );
