import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import tls from 'node:tls';

/** Where the distributions keep their bundle. The first that can be read counts. */
const BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/pki/tls/cacert.pem',
  '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem',
  '/etc/ssl/cert.pem',
];
const FOLDERS = ['/etc/ssl/certs', '/etc/pki/tls/certs'];

/** Most of these places do not exist on any one host. */
function orNothing<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch {
    return [];
  }
}

const certificatesIn = (file: string): string[] =>
  orNothing(() => {
    const text = statSync(file).isFile() ? readFileSync(file, 'latin1') : '';
    return text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
  });

/** macOS keeps them in its keychain, which Node can read from 22.15 on. */
const inKeychain = (): string[] =>
  process.platform === 'darwin' && 'getCACertificates' in tls
    ? (tls.getCACertificates as (store: string) => string[])('system')
    : [];

/** The certificates that the host trusts, found as Go finds them. A host that has none gets Node's. */
export function findAuthorities({ SSL_CERT_FILE, SSL_CERT_DIR, NODE_EXTRA_CA_CERTS }: NodeJS.ProcessEnv): string[] {
  const bundle = (SSL_CERT_FILE ? [SSL_CERT_FILE] : BUNDLES).map(certificatesIn).find(({ length }) => length > 0);
  const files = (SSL_CERT_DIR ? SSL_CERT_DIR.split(':') : FOLDERS).flatMap((folder) =>
    orNothing(() => readdirSync(folder).map((name) => join(folder, name))),
  );
  const found = [...(bundle ?? []), ...files.flatMap(certificatesIn)];
  const base = found.length > 0 || SSL_CERT_FILE || SSL_CERT_DIR ? found : tls.rootCertificates;
  return [...new Set([...base, ...inKeychain(), ...certificatesIn(NODE_EXTRA_CA_CERTS ?? '')])];
}
