import { systemClock } from '@muster/platform/runtime';
import type { NatsConnection } from '@nats-io/transport-node';

/** What the client's loop of reconnects reads. It asks for the delay before each look at a server. */
interface Protocol {
  readonly options: { reconnectDelayHandler: () => number };
  readonly servers: { getServers(): { lastConnect: number }[] };
}

/**
 * The client dials a server again only once the date has passed that of its last try. So after the machine's clock was
 * set back by an hour, it would stay away for that hour.
 */
export function redialWhateverTheDate(connection: NatsConnection): void {
  const { options, servers } = (connection as unknown as { protocol: Protocol }).protocol;
  const delay = options.reconnectDelayHandler;
  options.reconnectDelayHandler = () => {
    for (const server of servers.getServers()) server.lastConnect = Math.min(server.lastConnect, systemClock.now());
    return delay();
  };
}
