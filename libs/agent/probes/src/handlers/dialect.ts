import { constants } from 'node:crypto';
import { isIP } from 'node:net';
import { createSecureContext, type ConnectionOptions, type SecureContext } from 'node:tls';
import type { Check } from '@muster/contracts';
import { findAuthorities } from './authorities.ts';

export type Dialect = Pick<Check, 'dialect' | 'consul'>;

/** Like Go, it takes a server that lacks secure renegotiation, and a trusted certificate that is not a root. */
const contextTrusting = (ca: string[]): SecureContext =>
  createSecureContext({ ca, allowPartialTrustChain: true, secureOptions: constants.SSL_OP_LEGACY_SERVER_CONNECT });

let verifying: SecureContext | undefined;
let unverifying: SecureContext | undefined;

/** Only Consul verifies certificates. */
export const tlsOptionsOf = ({ dialect, consul }: Dialect, host: string): ConnectionOptions =>
  tlsOptionsFor(consul?.tlsServerName || host, dialect === 'consul' && consul?.tlsSkipVerify !== true);

/** A certificate may name an address, but a client may not ask for one by name. */
export function tlsOptionsFor(name: string, verifies: boolean): ConnectionOptions {
  return {
    host: name,
    servername: isIP(name) === 0 ? name : '',
    rejectUnauthorized: verifies,
    secureContext: verifies
      ? (verifying ??= contextTrusting(findAuthorities(process.env)))
      : (unverifying ??= contextTrusting([])),
  };
}
