import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import { messageOf, MusterError } from '@muster/contracts/core';
import { isLoopback, reread, type Context } from '@muster/platform/runtime';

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

export type KeyPair = Readonly<{ cert: string; key: string }>;

/** Throws unless the key is the certificate's. */
export function checkKeyPair(pair: KeyPair): void {
  if (pair.cert === '' || pair.key === '') throw new Error('a file is empty');
  createSecureContext(pair);
  // OpenSSL takes a key of another algorithm without a word, and then fails every handshake.
  if (!new X509Certificate(pair.cert).checkPrivateKey(createPrivateKey(pair.key)))
    throw new Error("the key is not the certificate's");
}

/** What the two files hold now. `onRenewal` gets each later pair that fits together. */
export function followKeyPair(
  context: Context,
  { what, certFile, keyFile }: Readonly<Record<'what' | 'certFile' | 'keyFile', string>>,
  onRenewal: (pair: KeyPair) => void,
): KeyPair {
  const read = (): KeyPair => ({ cert: readFileSync(certFile, 'utf8'), key: readFileSync(keyFile, 'utf8') });
  try {
    return reread(context, { what, read, check: checkKeyPair }, onRenewal);
  } catch (cause) {
    const cure = 'give a certificate and its key, in PEM';
    throw new MusterError('usage', `cannot use ${certFile} and ${keyFile}: ${messageOf(cause)}; ${cure}`, { cause });
  }
}

/** Undefined for plain HTTP. */
export function followTls(context: Context, files: TlsFiles, onRenewal: (pair: KeyPair) => void): KeyPair | undefined {
  const { tlsCert: certFile, tlsKey: keyFile } = files;
  if (certFile === undefined && keyFile === undefined) return undefined;
  if (certFile === undefined || keyFile === undefined)
    throw new MusterError('usage', '--tls-cert and --tls-key go together; give both');
  return followKeyPair(context, { what: 'the certificate', certFile, keyFile }, onRenewal);
}
