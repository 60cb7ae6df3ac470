import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer, isIP, type Socket } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { hasCode, SECOND } from '@muster/contracts/core';
import {
  hostAndPort,
  listen,
  listenError,
  type Address,
  type CancelTimer,
  type Context,
} from '@muster/platform/runtime';
import type { Transport } from './respond.ts';

type Answerer = (message: Buffer, transport: Transport) => Buffer | undefined;

const MOST_CLIENTS = 512;
/** For a client to send its next whole query, and to take the answer before it. */
const TCP_TIMEOUT_MS = 10 * SECOND;
const LONGEST_QUERY = 4096;
const FLAGS = ['--dns-port', '--bind'] as const;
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
      const port = await serveUdp({ ...context, scope }, address, answer);
      await serveTcp({ ...context, scope }, { ...address, port }, answer, most);
      return hostAndPort(address.host, port);
    } catch (error) {
      await scope.end();
      // A port that is free for UDP may be taken for TCP.
      if (address.port !== 0 || !hasCode(error, 'conflict') || tries === TRIES_FOR_A_FREE_PORT) throw error;
    }
  }
}

async function serveUdp({ scope, log }: Context, address: Address, answer: Answerer): Promise<number> {
  const family = isIP(address.host);
  const socket = createSocket({
    type: family === 6 ? 'udp6' : 'udp4',
    // Every address here is an IP address, so no answer needs to wait for the resolver.
    lookup: (host, _options, found) => found(null, host, family),
  });
  scope.defer(() => socket.close());
  socket.on('message', (message, client) => {
    // Only a forged datagram comes from port 0, and sending to it throws.
    const response = client.port === 0 ? undefined : answer(message, 'udp');
    if (response) socket.send(response, client.port, client.address);
  });
  const listening = once(socket, 'listening');
  socket.bind(address.port, address.host);
  await listening.catch((error: unknown) => {
    throw listenError(error, address, ...FLAGS);
  });
  socket.on('error', (error) => log.warn({ reason: error.message }, 'cannot receive a query'));
  return socket.address().port;
}

async function serveTcp(context: Context, address: Address, answer: Answerer, mostClients: number): Promise<void> {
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
      return answer(query, 'tcp');
    }).catch(() => socket.destroy());
  });
  await listen(server, address, ...FLAGS);
  server.on('error', (error) => log.warn({ reason: error.message }, 'cannot accept a connection'));
  metrics.gauge(scope, 'dns_tcp_connections', 'Open TCP connections', () => clients.size);
  scope.defer(() => {
    server.close();
    for (const socket of clients) socket.destroy();
  });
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
