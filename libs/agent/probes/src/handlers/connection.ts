import { once } from 'node:events';
import { connect, isIP, type Socket } from 'node:net';
import { Duplex } from 'node:stream';
import { connect as connectSecurely, type ConnectionOptions } from 'node:tls';
import type { Contact } from '../contact.ts';
import { guardedLookup, requireAllowed } from '../guard.ts';
import type { Endpoint } from '../target.ts';

/** The socket's data, in a stream that TLS and HTTP/2 can end or destroy without closing the socket. */
function borrow(socket: Socket): Duplex {
  const stream = new Duplex({
    read: () => void socket.resume(),
    write: (chunk: Buffer, _, done) => void socket.write(chunk, done),
  });
  socket
    .on('data', (chunk) => stream.push(chunk) || socket.pause())
    .on('end', () => stream.push(null))
    .on('error', (error) => stream.destroy(error));
  return stream;
}

/** Whoever waits on a stream hears of its errors. Those that come later change nothing. */
const ignore = (): void => {};

/**
 * Opens a connection for `use`, and ends it with a reset. An orderly close would hold a port in TIME-WAIT for a minute,
 * at whichever end closed first, and both ends are usually on this host. If there is no TLS and `use` never ends
 * its stream, it may have the socket itself, which costs less.
 */
export async function withConnection<T>(
  endpoint: Endpoint,
  tls: ConnectionOptions | undefined,
  contact: Contact,
  signal: AbortSignal,
  use: (stream: Duplex) => Promise<T>,
  neverEnds = false,
): Promise<T> {
  signal.throwIfAborted();
  const { guard } = contact;
  if (isIP(endpoint.host) !== 0) requireAllowed(guard, endpoint.host);
  const lookup = guard && guardedLookup(guard);
  const socket = connect({ ...endpoint, lookup, autoSelectFamily: true, allowHalfOpen: true, noDelay: true });
  let stream = (neverEnds ? socket : borrow(socket)).on('error', ignore);
  const hangUp = (): void => {
    if (socket.connecting) socket.destroy(signal.reason as Error | undefined);
    else if (!socket.destroyed) socket.resetAndDestroy();
    stream.destroy();
  };
  signal.addEventListener('abort', hangUp);
  try {
    await once(socket, 'connect');
    if (tls) {
      const secure = connectSecurely({ ...tls, socket: stream });
      stream = secure.on('error', ignore);
      await once(secure, 'secureConnect', { signal });
      contact.certificates.push(secure.getPeerCertificate());
    }
    return await use(stream);
  } finally {
    signal.removeEventListener('abort', hangUp);
    hangUp();
  }
}
