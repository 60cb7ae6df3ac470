import { once } from 'node:events';
import { createServer } from 'node:http';
import { BlockList, connect, isIP, isIPv6, Server, type AddressInfo, type Socket } from 'node:net';
import { Server as TlsServer } from 'node:tls';
import { hasCode, messageOf, MusterError, systemCodeOf } from '@muster/contracts/core';
import type { Context } from './host.ts';
import { port, setting, text, toggle, type Settings } from './settings.ts';

export interface Address {
  readonly host: string;
  readonly port: number;
}

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

export const isLoopback = (host: string): boolean =>
  host === 'localhost' || (isIP(host) !== 0 && LOOPBACK.check(host, isIPv6(host) ? 'ipv6' : 'ipv4'));

/** Joining makes a copy. A template would keep the whole message in memory that the host was decoded from. */
export const hostAndPort = (host: string, port: number): string => [isIPv6(host) ? `[${host}]` : host, port].join(':');

export const exposureSettings: Settings<{ insecureNoAuth: boolean }> = {
  insecureNoAuth: setting(toggle, 'listen beyond loopback without credentials, trusting all who can reach it', 'false'),
};

export function requireLoopback(host: string): void {
  if (isLoopback(host)) return;
  throw new MusterError(
    'usage',
    `refusing to listen on ${JSON.stringify(host)} without credentials, as anyone who reaches this Muster could ` +
      'change the fleet; give --credentials (see "muster init"), use --host 127.0.0.1, or accept that with --insecure-no-auth',
  );
}

/** Says in plain words why an address cannot be had. `flag` is the one that sets its port. */
export function listenError(
  error: unknown,
  { host, port }: Address,
  flag = '--port',
  hostFlag = '--host',
): MusterError {
  const options = { cause: error };
  switch (systemCodeOf(error)) {
    case 'EADDRINUSE': {
      const cure = `stop what is using it, or choose another with ${flag}`;
      return new MusterError('conflict', `port ${port} on ${host} is already in use; ${cure}`, options);
    }
    case 'EACCES':
      return new MusterError('forbidden', `port ${port} needs privileges; choose one above 1023 with ${flag}`, options);
    default:
      return new MusterError('invalid', `cannot listen on ${host}: ${messageOf(error)}; check ${hostFlag}`, options);
  }
}

/** Returns the server's URL. */
export async function listen(server: Server, address: Address, flag?: string, hostFlag?: string): Promise<string> {
  try {
    // Past Node's 511, clients that come together, as from a replica that has died, would wait a second to try again.
    await once(server.listen({ ...address, backlog: 4096 }), 'listening');
  } catch (error) {
    throw listenError(error, address, flag, hostFlag);
  }
  const { port } = server.address() as AddressInfo;
  return `${server instanceof TlsServer ? 'https' : 'http'}://${hostAndPort(address.host, port)}`;
}

/**
 * A free port for a server that will listen later, or that stops and starts. A connection that stays open on it keeps
 * the kernel from giving it to anyone else while this process lives, yet lets a server that names it listen there.
 */
export async function holdFreePort(host: string, hostFlag?: string): Promise<number> {
  const server = new Server();
  await listen(server, { host, port: 0 }, undefined, hostFlag);
  const { port } = server.address() as AddressInfo;
  const client = connect(port, host);
  const [[accepted]] = await Promise.all([once(server, 'connection') as Promise<[Socket]>, once(client, 'connect')]);
  server.close();
  for (const socket of [client, accepted]) socket.unref();
  return port;
}

export interface EndpointSettings {
  readonly host: string;
  readonly port: number | undefined;
}

export const endpointSettings = (usualPort: number): Settings<EndpointSettings> => ({
  host: setting(text('address'), 'where to serve /healthz and /metrics', '127.0.0.1'),
  port: setting(port, `the port for /healthz and /metrics (default: ${usualPort}, or a free one if that is taken)`),
});

/** Serves the process's endpoints on a port of their own. With no port chosen, several replicas can share a host. */
export async function listenForEndpoints(
  { endpoints, scope, log, exit }: Context,
  { host, port }: EndpointSettings,
  usualPort: number,
): Promise<string> {
  const server = createServer((request, response) => endpoints.serve(request, response));
  const url = await listen(server, { host, port: port ?? usualPort }).catch((error: unknown) => {
    if (port === undefined && hasCode(error, 'conflict')) return listen(server, { host, port: 0 });
    throw error;
  });
  server.on('error', exit);
  scope.defer(() => server.close().closeAllConnections());
  log.info({ url }, 'listening');
  return url;
}
