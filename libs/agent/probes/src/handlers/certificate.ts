import assert from 'node:assert';
import { TLSSocket, type DetailedPeerCertificate } from 'node:tls';
import type { Tls } from '@muster/contracts';
import { formatTime, tryParseDuration } from '@muster/contracts/core';
import type { Contact } from '../contact.ts';
import { passing, warning, type Outcome } from '../outcome.ts';
import type { Endpoint } from '../target.ts';
import { withConnection } from './connection.ts';
import { tlsOptionsFor } from './dialect.ts';

/** From the server's own to its authority's, which is its own issuer. */
function chainOf(socket: TLSSocket): DetailedPeerCertificate[] {
  const chain = [socket.getPeerCertificate(true)];
  for (const { issuerCertificate: issuer } of chain as Partial<DetailedPeerCertificate>[])
    if (issuer && !chain.includes(issuer)) chain.push(issuer);
  return chain;
}

/** The handshake fails if the chain is invalid, out of date or for another name. */
export function certificate(
  { serverName, expiresWithin }: Tls,
  endpoint: Endpoint,
  now: number,
  contact: Contact,
  signal: AbortSignal,
): Promise<Outcome> {
  return withConnection(endpoint, tlsOptionsFor(serverName || endpoint.host, true), contact, signal, async (stream) => {
    assert(stream instanceof TLSSocket);
    const expiries = chainOf(stream).map(({ valid_to }) => Date.parse(valid_to));
    const expiry = Math.min(...expiries);
    const message = `${expiry === expiries[0] ? 'the certificate' : "an issuer's certificate"} expires at ${formatTime(expiry)}`;
    // Ending the stream sends what is left of the handshake.
    await new Promise<void>((resolve) => stream.end(resolve));
    return (now + (tryParseDuration(expiresWithin) ?? 0) >= expiry ? warning : passing)(message);
  });
}
