import type { Contact } from '../contact.ts';
import { passing, type Outcome } from '../outcome.ts';
import type { Endpoint } from '../target.ts';
import { withConnection } from './connection.ts';
import { tlsOptionsOf, type Dialect } from './dialect.ts';

export async function tcpSocket(
  endpoint: Endpoint,
  dialect: Dialect,
  contact: Contact,
  signal: AbortSignal,
): Promise<Outcome> {
  const tls = dialect.consul?.useTls ? tlsOptionsOf(dialect, endpoint.host) : undefined;
  // Ending the stream sends what is left of a TLS handshake.
  await withConnection(endpoint, tls, contact, signal, (stream) => new Promise((resolve) => stream.end(resolve)));
  return passing('connected');
}
