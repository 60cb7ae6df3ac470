import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import { messageOf, MusterError } from '@muster/contracts/core';

export interface TlsFiles {
  readonly tlsCert: string | undefined;
  readonly tlsKey: string | undefined;
}

/** Undefined for plain HTTP. */
export function readTls({ tlsCert, tlsKey }: TlsFiles): { cert: Buffer; key: Buffer } | undefined {
  if (tlsCert === undefined && tlsKey === undefined) return undefined;
  if (tlsCert === undefined || tlsKey === undefined)
    throw new MusterError('usage', '--tls-cert and --tls-key go together; give both');
  try {
    const pair = { cert: readFileSync(tlsCert), key: readFileSync(tlsKey) };
    createSecureContext(pair);
    return pair;
  } catch (error) {
    const cure = 'name a certificate and its key, in PEM';
    throw new MusterError('usage', `cannot use --tls-cert and --tls-key: ${messageOf(error)}; ${cure}`);
  }
}
