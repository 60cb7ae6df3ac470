import { once } from 'node:events';
import { connect } from 'node:net';
import type { Clock } from '@muster/platform/runtime';
import type { ConnectionOptions, NatsConnection } from '@nats-io/transport-node';

const REACH_MS = 2000;

async function reach(address: string, signal: AbortSignal): Promise<void> {
  const { hostname, port } = new URL(`nats://${address}`);
  const socket = connect({ host: hostname.replace(/^\[|\]$/g, ''), port: Number(port) });
  try {
    await once(socket, 'connect', { signal });
  } finally {
    socket.destroy();
  }
}

/**
 * Whether the client has learnt only addresses that lead nowhere from here, as those of pods do beyond a load balancer.
 * At each reconnect it would wait for them in turn, for longer than a lease.
 */
export async function hasLearntDeadEnds(
  clock: Clock,
  { info }: NatsConnection,
  options: ConnectionOptions,
): Promise<boolean> {
  const learnt = info?.connect_urls ?? [];
  const isGiven = (address: string): boolean => [options.servers].flat().includes(address);
  if (options.ignoreClusterUpdates === true || learnt.length === 0 || learnt.some(isGiven)) return false;
  const signal = clock.timeout(REACH_MS);
  return Promise.any(learnt.map((address) => reach(address, signal))).then(
    () => false,
    () => true,
  );
}
