import { once } from 'node:events';
import { connect } from 'node:net';
import { connect as connectSecurely, TLSSocket } from 'node:tls';
import type { Contact } from '../contact.ts';
import { passing, type Outcome } from '../outcome.ts';
import type { Endpoint } from '../target.ts';
import { tlsOptionsOf, type Dialect } from './dialect.ts';

export async function tcpSocket(
  endpoint: Endpoint,
  dialect: Dialect,
  contact: Contact,
  signal: AbortSignal,
): Promise<Outcome> {
  const isSecure = dialect.consul?.useTls === true;
  const socket = isSecure
    ? connectSecurely({ ...endpoint, ...tlsOptionsOf(dialect, endpoint.host) })
    : connect(endpoint);
  try {
    await once(socket, isSecure ? 'secureConnect' : 'connect', { signal });
    if (socket instanceof TLSSocket) contact.certificates.push(socket.getPeerCertificate());
    return passing('connected');
  } finally {
    socket.destroy();
  }
}
