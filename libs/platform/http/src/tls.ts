import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import { messageOf, MusterError } from '@muster/contracts/core';
import { isLoopback } from '@muster/platform/runtime';

export interface TlsFiles {
  readonly tlsCert: string | undefined;
  readonly tlsKey: string | undefined;
}

/** For a server that takes tokens. */
export function requireTls(settings: TlsFiles & Readonly<{ host: string; behindTlsProxy: boolean }>): void {
  const { host, tlsCert, behindTlsProxy } = settings;
  if (isLoopback(host) || tlsCert !== undefined || behindTlsProxy) return;
  throw new MusterError(
    'usage',
    `refusing to take tokens over plain HTTP on ${JSON.stringify(host)}, where others could read them; give --tls-cert ` +
      'and --tls-key (tls.crt and tls.key in its folder from "muster init"), or --behind-tls-proxy if a proxy provides TLS',
  );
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
