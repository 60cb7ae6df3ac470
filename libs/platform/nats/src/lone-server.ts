import type { NatsConnection } from '@nats-io/transport-node';
import type { Bus } from './bus.ts';

const CHECK_MS = 500;
/** The last server of a cluster is alone too. */
const LEAST_STAY_MS = 2000;

/**
 * Moves on from a server that has lost the rest of its cluster. It still answers pings, so nothing else would tell that
 * heartbeats no longer arrive. A server lists those that it can reach, unless it is set to `no_advertise`.
 */
export function leaveLoneServers(bus: Bus, connection: NatsConnection): void {
  const { scope, log } = bus.context;
  const hasPeers = (): boolean => (connection.info?.connect_urls?.length ?? 0) > 1;
  let expectsPeers = hasPeers();
  let leftAt = -Infinity;
  scope.every(CHECK_MS, () => {
    if (!bus.connected) return;
    expectsPeers ||= hasPeers();
    if (!expectsPeers || hasPeers() || performance.now() < leftAt + LEAST_STAY_MS) return;
    log.warn({ server: connection.info?.server_name }, 'this NATS server has lost its cluster; trying another');
    leftAt = performance.now();
    connection.reconnect().catch(() => undefined);
  });
}
