import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Stage } from './stage.ts';

type Handler = (request: IncomingMessage, response: ServerResponse) => unknown;

/** An HTTP server on an address of loopback. It gives its port. A request may break off, since its sender is killed. */
export async function serve({ scope }: Stage, answer: Handler, address = '127.0.0.1'): Promise<number> {
  const server = createServer((request, response) => {
    Promise.resolve(answer(request, response)).catch(() => response.destroy());
  });
  // Otherwise a request could meet the close of a connection that it reuses.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, address), 'listening');
  scope.defer(() => server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}
