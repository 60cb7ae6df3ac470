import { commands, type Identity } from '@muster/contracts';
import { call, type Bus } from '@muster/platform/nats';
import type { Lease } from './leases.ts';

type Ping = Readonly<{ to: Identity; timeoutMs: number; now: () => number }>;

/**
 * Whether an agent whose lease ran out is on the bus, and only unable to get a new session. An answer counts for a whole
 * lease, since a single ping is lost to any stall on the way. `now` is the listening clock.
 */
export async function isRunning(bus: Bus, lease: Lease, { to, timeoutMs, now }: Ping): Promise<boolean> {
  await call(bus, commands.ping, {}, { to, timeoutMs }).then(
    () => (lease.answeredAt = now()),
    () => undefined,
  );
  return now() < (lease.answeredAt ?? -Infinity) + lease.leaseMs;
}
