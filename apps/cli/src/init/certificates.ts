import { KeyObject, randomBytes, webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import { DAY } from '@muster/contracts/core';
import * as x509 from '@peculiar/x509';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const VALID_MS = 3650 * DAY;

export interface Certificate {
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

/** An authority whose key is never written down, so it signs what is asked for now and nothing else. */
export async function createAuthority(): Promise<{
  ca: string;
  issue: (hosts: readonly string[]) => Promise<Certificate>;
}> {
  const keys = await newKeys();
  const authority = await x509.X509CertificateGenerator.createSelfSigned({
    ...basics(),
    name: 'CN=Muster',
    keys,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });

  async function issue(hosts: readonly string[]): Promise<Certificate> {
    const { publicKey, privateKey } = await newKeys();
    const certificate = await x509.X509CertificateGenerator.create({
      ...basics(),
      subject: 'CN=Muster server',
      issuer: authority.subject,
      publicKey,
      signingKey: keys.privateKey,
      extensions: [
        new x509.SubjectAlternativeNameExtension(hosts.map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value }))),
        // The servers of a NATS cluster are each other's clients.
        new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth, x509.ExtendedKeyUsage.clientAuth]),
        await x509.AuthorityKeyIdentifierExtension.create(keys.publicKey),
      ],
    });
    const key = KeyObject.from(privateKey).export({ type: 'pkcs8', format: 'pem' }).toString();
    return { certificate: `${certificate.toString('pem')}\n`, key };
  }
  return { ca: `${authority.toString('pem')}\n`, issue };
}
