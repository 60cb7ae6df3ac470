import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { isIP } from 'node:net';
import { networkInterfaces } from 'node:os';
import { messageOf, SECOND, systemCodeOf } from '@muster/contracts/core';
import { listenError, type Address, type Context, type Scope } from '@muster/platform/runtime';
import type { Transport } from './respond.ts';

export type Answerer = (message: Buffer, transport: Transport, client: string) => Buffer | undefined;

export const FLAGS = ['--dns-port', '--bind'] as const;

const SCAN_MS = SECOND;

/** `::` stands for both families, as it does for TCP. */
function addressesOf(wildcard: string, interfaces: ReturnType<typeof networkInterfaces>): string[] {
  return Object.entries(interfaces).flatMap(([name, entries = []]) =>
    entries
      .filter(({ family }) => family === 'IPv4' || isIP(wildcard) === 6)
      .map(({ address, scopeid }) => (scopeid ? `${address}%${name}` : address)),
  );
}

/**
 * A client drops an answer that comes from another address than it asked, and Node cannot tell which one a datagram
 * was sent to. So a wildcard gets a socket for each of the host's addresses.
 */
export async function serveUdp(
  context: Context,
  address: Address,
  answer: Answerer,
  interfaces = networkInterfaces,
): Promise<void> {
  if (!/^[0.:]+$/.test(address.host)) return openSocket(context, address, answer);
  const sockets = new Map<string, Scope>();

  async function open(host: string): Promise<void> {
    const scope = context.scope.child();
    sockets.set(host, scope);
    try {
      await openSocket({ ...context, scope }, { ...address, host }, answer);
    } catch (error) {
      sockets.delete(host);
      await scope.end();
      // An IPv6 address is listed a moment before it can be used.
      if (!(error instanceof Error) || systemCodeOf(error.cause) !== 'EADDRNOTAVAIL') throw error;
    }
  }

  async function scan(): Promise<void> {
    const hosts = new Set(addressesOf(address.host, interfaces()));
    for (const [host, scope] of sockets) {
      if (hosts.has(host)) continue;
      sockets.delete(host);
      void scope.end();
    }
    await Promise.all([...hosts].filter((host) => !sockets.has(host)).map(open));
  }

  await scan();
  let lastReason = '';
  context.scope.every(SCAN_MS, () => {
    scan().catch((error: unknown) => {
      const reason = messageOf(error);
      if (reason !== lastReason) context.log.warn({ reason }, 'cannot take queries on a new address; trying again');
      lastReason = reason;
    });
  });
}

async function openSocket({ scope, log }: Context, address: Address, answer: Answerer): Promise<void> {
  const family = isIP(address.host);
  const socket = createSocket({
    type: family === 6 ? 'udp6' : 'udp4',
    // Every address here is an IP address, so no answer needs to wait for the resolver.
    lookup: (host, _options, found) => found(null, host, family),
  });
  scope.defer(() => socket.close());
  socket.on('message', (message, client) => {
    // Only a forged datagram comes from port 0, and sending to it throws.
    const response = client.port === 0 ? undefined : answer(message, 'udp', client.address);
    if (response) socket.send(response, client.port, client.address);
  });
  const listening = once(socket, 'listening');
  socket.bind(address.port, address.host);
  await listening.catch((error: unknown) => {
    throw listenError(error, address, ...FLAGS);
  });
  socket.on('error', (error) => log.warn({ reason: error.message }, 'cannot receive a query'));
}
