import { createSocket, type Socket } from 'node:dgram';
import { once } from 'node:events';
import { isIPv6 } from 'node:net';
import { systemCodeOf } from '@muster/contracts/core';
import { PEER_PORT } from '@muster/domain/peers';

async function bind(ip: string, address: string | undefined, port: number): Promise<Socket> {
  const family = isIPv6(ip) ? 6 : 4;
  // Every address is an IP address, and the usual look-up would put off each ping by a turn.
  const socket = createSocket({ type: `udp${family}`, lookup: (host, _options, done) => done(null, host, family) });
  const listening = once(socket, 'listening');
  socket.bind({ address: address ?? (family === 6 ? '::' : '0.0.0.0'), port });
  await listening.catch((error: unknown) => {
    socket.close();
    throw error;
  });
  // A ping that cannot be sent is like one that is lost.
  return socket.on('error', () => undefined);
}

/** On that address alone, unless it is a NAT's. With no port chosen, several agents can share a host. */
export async function openPingSocket(ip: string, port: number | undefined): Promise<Socket> {
  const bindTo = (address: string | undefined): Promise<Socket> =>
    bind(ip, address, port ?? PEER_PORT).catch((error: unknown) => {
      if (port === undefined && systemCodeOf(error) === 'EADDRINUSE') return bind(ip, address, 0);
      throw error;
    });
  return bindTo(ip).catch((error: unknown) => {
    if (systemCodeOf(error) === 'EADDRNOTAVAIL') return bindTo(undefined);
    throw error;
  });
}
