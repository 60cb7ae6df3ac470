import { MusterError, SECOND } from '@muster/contracts/core';
import type { Flags } from '@muster/platform/command';
import { ADMIN_USER } from '@muster/platform/credentials';
import { Bus, busSettings } from '@muster/platform/nats';
import { Host, readSettings } from '@muster/platform/runtime';
import { storeError } from '@muster/platform/store';

const CONNECT_WITHIN_MS = 5 * SECOND;
const SIGNALS = ['SIGINT', 'SIGTERM'] as const;

export const storeSettings = {
  natsUrl: busSettings.natsUrl,
  credentials: { ...busSettings.credentials, description: 'admin/credentials.json from "muster init"' },
};

/** Works on the store itself, so that no service needs to run. A signal ends the work, and what it has deferred runs. */
export async function withStore<T>(flags: Flags, ifStopped: string, work: (bus: Bus) => Promise<T>): Promise<T> {
  const { natsUrl: url, credentials: login, replicas } = readSettings(busSettings, flags);
  if (login && login.user !== ADMIN_USER) {
    throw new MusterError('usage', `--credentials: the file is for ${login.user}; name ${ADMIN_USER}/credentials.json`);
  }
  const host = new Host('silent');
  host.exited.catch(() => undefined);
  const stop = (): void => void host.scope.end();
  for (const signal of SIGNALS) process.once(signal, stop);
  try {
    const identity = { namespace: '', name: ADMIN_USER };
    const bus = new Bus(host.context(ADMIN_USER), { url, identity, login, ca: login?.ca, replicas });
    if (!(await bus.whenConnected(AbortSignal.timeout(CONNECT_WITHIN_MS)))) {
      const cure = `check that it is running, --nats-url, and --credentials if it needs them`;
      throw new MusterError('unavailable', `cannot connect to NATS at ${bus.address}; ${cure}`);
    }
    return await work(bus);
  } catch (error) {
    throw host.scope.isOver()
      ? new MusterError('unavailable', `stopped before the end; ${ifStopped}`)
      : storeError(error);
  } finally {
    await host.scope.end();
  }
}
