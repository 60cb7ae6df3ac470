import { KeyObject, randomBytes, webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import { DAY } from '@muster/contracts/core';
import * as x509 from '@peculiar/x509';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const VALID_MS = 3650 * DAY;

interface Certified {
  readonly ca: string;
  readonly certificate: string;
  readonly key: string;
}

const newKeys = (): Promise<webcrypto.CryptoKeyPair> =>
  webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);

const basics = (): { serialNumber: string; notBefore: Date; notAfter: Date; signingAlgorithm: typeof ALGORITHM } => ({
  serialNumber: `01${randomBytes(15).toString('hex')}`,
  // A host's clock may be behind.
  notBefore: new Date(Date.now() - DAY),
  notAfter: new Date(Date.now() + VALID_MS),
  signingAlgorithm: ALGORITHM,
});

const { serverAuth, clientAuth } = x509.ExtendedKeyUsage;
/** The servers of a NATS cluster are each other's clients. */
const USAGES = { server: [serverAuth], peer: [serverAuth, clientAuth] };

/** An authority and its one certificate. Its key is never written down, so it signs no other. */
export async function createAuthority(
  name: string,
  hosts: readonly string[],
  purpose: keyof typeof USAGES,
): Promise<Certified> {
  const [keys, { publicKey, privateKey }] = await Promise.all([newKeys(), newKeys()]);
  const authority = await x509.X509CertificateGenerator.createSelfSigned({
    ...basics(),
    name: `CN=${name} authority`,
    keys,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  const certificate = await x509.X509CertificateGenerator.create({
    ...basics(),
    subject: `CN=${name}`,
    issuer: authority.subject,
    publicKey,
    signingKey: keys.privateKey,
    extensions: [
      new x509.SubjectAlternativeNameExtension(hosts.map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value }))),
      new x509.ExtendedKeyUsageExtension(USAGES[purpose]),
      await x509.AuthorityKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  return {
    ca: `${authority.toString('pem')}\n`,
    certificate: `${certificate.toString('pem')}\n`,
    key: KeyObject.from(privateKey).export({ type: 'pkcs8', format: 'pem' }).toString(),
  };
}

export function hostsIn(certificate: string): string[] {
  const names = new x509.X509Certificate(certificate).getExtension(x509.SubjectAlternativeNameExtension)?.names;
  return names?.items.flatMap(({ type, value }) => (type === 'dns' || type === 'ip' ? value : [])) ?? [];
}
