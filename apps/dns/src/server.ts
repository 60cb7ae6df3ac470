import { createServer, type AddressInfo, type Socket } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { hasCode, SECOND } from '@muster/contracts/core';
import { hostAndPort, listen, type Address, type CancelTimer, type Context } from '@muster/platform/runtime';
import { FLAGS, serveUdp, type Answerer } from './udp.ts';

const MOST_CLIENTS = 512;
/** For a client to send its next whole query, and to take the answer before it. */
const TCP_TIMEOUT_MS = 10 * SECOND;
const LONGEST_QUERY = 4096;
const TRIES_FOR_A_FREE_PORT = 10;

/** Serves UDP and TCP on one port of an IP address, and returns that as host:port. */
export async function serve(
  context: Context,
  address: Address,
  answer: Answerer,
  most = MOST_CLIENTS,
): Promise<string> {
  for (let tries = 1; ; tries++) {
    const scope = context.scope.child();
    try {
      const port = await serveTcp({ ...context, scope }, address, answer, most);
      await serveUdp({ ...context, scope }, { ...address, port }, answer);
      return hostAndPort(address.host, port);
    } catch (error) {
      await scope.end();
      // A port that is free for TCP may be taken for UDP.
      if (address.port !== 0 || !hasCode(error, 'conflict') || tries === TRIES_FOR_A_FREE_PORT) throw error;
    }
  }
}

async function serveTcp(context: Context, address: Address, answer: Answerer, mostClients: number): Promise<number> {
  const { scope, clock, log, metrics } = context;
  /** The one that has been silent for longest is first. It makes room, so idle clients cannot lock others out. */
  const clients = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    const [idlest] = clients;
    if (idlest && clients.size >= mostClients) clients.delete(idlest.destroy());
    clients.add(socket);
    const startTimer = (): CancelTimer => clock.after(TCP_TIMEOUT_MS, () => socket.destroy());
    let cancelTimer = startTimer();
    socket.on('error', () => undefined);
    socket.on('close', () => {
      cancelTimer();
      clients.delete(socket);
    });
    converse(socket, (query) => {
      cancelTimer();
      cancelTimer = startTimer();
      clients.delete(socket);
      clients.add(socket);
      return answer(query, 'tcp', socket.remoteAddress ?? '');
    }).catch(() => socket.destroy());
  });
  await listen(server, address, ...FLAGS);
  server.on('error', (error) => log.warn({ reason: error.message }, 'cannot accept a connection'));
  metrics.gauge(scope, 'dns_tcp_connections', 'Open TCP connections', () => clients.size);
  scope.defer(() => {
    server.close();
    for (const socket of clients) socket.destroy();
  });
  return (server.address() as AddressInfo).port;
}

/** Answers one query at a time, and reads on only as fast as the client takes the answers. */
async function converse(socket: Socket, answer: (query: Buffer) => Buffer | undefined): Promise<void> {
  let unread = Buffer.alloc(0);
  for await (const chunk of socket.iterator({ destroyOnReturn: false })) {
    unread = Buffer.concat([unread, chunk as Buffer]);
    while (unread.length >= 2 && !socket.destroyed) {
      const end = 2 + unread.readUInt16BE(0);
      if (end > LONGEST_QUERY) return void socket.destroy();
      if (end > unread.length) break;
      const response = answer(unread.subarray(2, end));
      if (!response) return void socket.destroy();
      unread = unread.subarray(end);
      const length = Buffer.from([response.length >> 8, response.length & 0xff]);
      await new Promise((resolve) => socket.write(Buffer.concat([length, response]), resolve));
      await nextTurn();
    }
  }
  socket.end();
}
