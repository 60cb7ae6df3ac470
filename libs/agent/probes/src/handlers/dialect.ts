import { isIP } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import type { Check } from '@muster/contracts';

export type Dialect = Pick<Check, 'dialect' | 'consul'>;

/** Only Consul verifies certificates. A certificate may name an address, but a client may not ask for one by name. */
export function tlsOptionsOf({ dialect, consul }: Dialect, host: string): ConnectionOptions {
  if (dialect !== 'consul') return { rejectUnauthorized: false };
  const name = consul?.tlsServerName || host.replace(/^\[|\]$/g, '');
  return { rejectUnauthorized: consul?.tlsSkipVerify !== true, servername: isIP(name) === 0 ? name : '' };
}
