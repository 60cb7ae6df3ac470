import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

/**
 * A port on loopback for a server that stops and starts, or that cannot listen on port 0 itself. The kernel chooses it.
 * A connection that stays open on it keeps the kernel from giving it to anyone else while this process lives, yet lets
 * a server that names it listen there. While none does, connections to it are refused.
 */
export async function reservePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  const client = connect(port, '127.0.0.1');
  const [accepted] = (await once(server, 'connection')) as [Socket];
  server.close();
  for (const socket of [client, accepted]) socket.unref();
  return port;
}

export const reservePorts = (count: number): Promise<number[]> =>
  Promise.all(Array.from({ length: count }, reservePort));
