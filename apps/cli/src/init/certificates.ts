import {
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  randomBytes,
  webcrypto,
  type KeyObject,
} from 'node:crypto';
import { isIP } from 'node:net';
import { DAY } from '@muster/contracts/core';
import * as x509 from '@peculiar/x509';

/** It outlasts the certificates that it signs, so that they can be renewed with no change to any client. */
const AUTHORITY_DAYS = 30 * 365;
const CURVES: Readonly<Record<string, string>> = { prime256v1: 'P-256', secp384r1: 'P-384', secp521r1: 'P-521' };

export interface Authority {
  /** In PEM: its own certificate, and those above it up to a root. */
  readonly chain: readonly string[];
  readonly key: KeyObject;
}

export interface Request {
  readonly name: string;
  readonly hosts: readonly string[];
  /** It is also a client of its like, as the servers of a NATS cluster are. */
  readonly isPeer: boolean;
  readonly days: number;
  /** In PEM. */
  readonly key: string;
}

export const newKey = (): string =>
  generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();

const publicKeyOf = (key: string): x509.PublicKey =>
  new x509.PublicKey(createPublicKey(key).export({ type: 'spki', format: 'der' }));

type Signing = Pick<
  x509.X509CertificateCreateWithKeyParams,
  'serialNumber' | 'notBefore' | 'signingAlgorithm' | 'signingKey'
>;

async function signedBy(key: KeyObject): Promise<Signing> {
  const namedCurve = CURVES[key.asymmetricKeyDetails?.namedCurve ?? ''];
  const signingAlgorithm = { name: namedCurve ? 'ECDSA' : 'RSASSA-PKCS1-v1_5', namedCurve, hash: 'SHA-256' };
  const bytes = key.export({ type: 'pkcs8', format: 'der' });
  return {
    serialNumber: `01${randomBytes(15).toString('hex')}`,
    // A host's clock may be behind.
    notBefore: new Date(Date.now() - DAY),
    signingAlgorithm,
    signingKey: await webcrypto.subtle.importKey('pkcs8', bytes, signingAlgorithm, false, ['sign']),
  };
}

export async function createAuthority(name: string): Promise<Authority> {
  const text = newKey();
  const [key, publicKey] = [createPrivateKey(text), publicKeyOf(text)];
  const certificate = await x509.X509CertificateGenerator.create({
    ...(await signedBy(key)),
    notAfter: new Date(Date.now() + AUTHORITY_DAYS * DAY),
    subject: `CN=${name}`,
    issuer: `CN=${name}`,
    publicKey,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(publicKey),
    ],
  });
  return { chain: [`${certificate.toString('pem')}\n`], key };
}

/** The certificate, followed by the authorities below the root. It ends no later than they do. */
export async function issue({ chain, key }: Authority, request: Request): Promise<string> {
  const [signer = '', ...above] = chain;
  const issuer = new x509.X509Certificate(signer);
  const ends = [issuer, ...above.map((pem) => new x509.X509Certificate(pem))].map(({ notAfter }) => notAfter.getTime());
  const keyId = issuer.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId;
  const { serverAuth, clientAuth } = x509.ExtendedKeyUsage;
  const certificate = await x509.X509CertificateGenerator.create({
    ...(await signedBy(key)),
    notAfter: new Date(Math.min(Date.now() + request.days * DAY, ...ends)),
    subject: `CN=${request.name}`,
    issuer: issuer.subjectName,
    publicKey: publicKeyOf(request.key),
    extensions: [
      new x509.SubjectAlternativeNameExtension(
        request.hosts.map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value })),
      ),
      new x509.ExtendedKeyUsageExtension(request.isPeer ? [serverAuth, clientAuth] : [serverAuth]),
      ...(keyId === undefined ? [] : [new x509.AuthorityKeyIdentifierExtension(keyId)]),
    ],
  });
  return [`${certificate.toString('pem')}\n`, ...chain.slice(0, -1)].join('');
}

/** Those of the file's first certificate. */
export function hostsIn(certificate: string): string[] {
  const names = new x509.X509Certificate(certificate).getExtension(x509.SubjectAlternativeNameExtension)?.names;
  return names?.items.flatMap(({ type, value }) => (type === 'dns' || type === 'ip' ? value : [])) ?? [];
}
