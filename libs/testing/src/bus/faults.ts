import type { streams } from '@muster/contracts';
import type { Bus } from '@muster/platform/nats';
import { consumersOf } from '@muster/platform/store';
import { expect } from 'vitest';

type Stream = (typeof streams)[keyof typeof streams];
type Connections = { data: { connections: { name: string; pending_bytes: number }[] } };

/** They make a record too large for `refuseLargeWrites`. */
export const LARGE_LABELS = Object.fromEntries(Array.from({ length: 20 }, (_, i) => [`label-${i}`, 'x'.repeat(63)]));

/** Has the store refuse large records, until the returned function is called. */
export async function refuseLargeWrites(bus: Bus, { name }: Stream): Promise<() => Promise<unknown>> {
  await bus.manager.streams.update(name, { max_msg_size: 1000 });
  return () => bus.manager.streams.update(name, { max_msg_size: -1 });
}

/** Leaves a service's view of a stream behind, for the seconds that its watch takes to miss its consumer. */
export async function stallWatch(bus: Bus, service: string, stream: Stream): Promise<void> {
  const own = (await consumersOf(bus, stream)).filter(({ config }) => config.deliver_subject?.includes(service));
  expect(own).not.toEqual([]);
  await Promise.allSettled(own.map(({ name }) => bus.manager.consumers.delete(stream.name, name)));
}

/** Until NATS has written all that it holds for a service to its socket. A sender's flush does not wait for that. */
export async function untilDelivered(bus: Bus, service: string): Promise<void> {
  const pendingBytes = async (): Promise<number | undefined> => {
    const answer = await bus.connection.request('$SYS.REQ.ACCOUNT.PING.CONNZ', '', { timeout: 30_000 });
    return answer.json<Connections>().data.connections.find(({ name }) => name === `muster ${service}`)?.pending_bytes;
  };
  await expect.poll(pendingBytes, { interval: 5 }).toBe(0);
}
