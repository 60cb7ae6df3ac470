import type { Logger, Scope } from '@muster/platform/runtime';
import type { NatsConnection } from '@nats-io/transport-node';

const CHECK_MS = 500;
/** The last server of a cluster is alone too. */
const LEAST_STAY_MS = 2000;
/** Long enough for a cluster to form. */
const PEERS_WITHIN_MS = 30_000;

/**
 * Moves on from a server that has lost the rest of its cluster. It still answers pings, so nothing else would tell that
 * heartbeats no longer arrive. A server lists those that it can reach, unless it is set to `no_advertise`.
 */
export function leaveLoneServers(
  scope: Scope,
  log: Logger,
  connection: NatsConnection,
  isConnected: () => boolean,
): void {
  const hasPeers = (): boolean => (connection.info?.connect_urls?.length ?? 0) > 1;
  let expectsPeers = hasPeers();
  let leftAt = -Infinity;
  scope.defer(
    scope.clock.after(PEERS_WITHIN_MS, () => {
      if (expectsPeers) return;
      const cure = 'start the others, or take no_advertise out of its configuration';
      log.warn(`this NATS server names no other of its cluster, so nothing would tell that it is cut off; ${cure}`);
    }),
  );
  scope.every(CHECK_MS, () => {
    if (!isConnected()) return;
    expectsPeers ||= hasPeers();
    if (!expectsPeers || hasPeers() || scope.clock.monotonic() < leftAt + LEAST_STAY_MS) return;
    log.warn({ server: connection.info?.server_name }, 'this NATS server has lost its cluster; trying another');
    leftAt = scope.clock.monotonic();
    connection.reconnect().catch(() => undefined);
  });
}
