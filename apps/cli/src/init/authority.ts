import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { messageOf, MusterError } from '@muster/contracts/core';
import { createAuthority, type Authority } from './certificates.ts';

/** Each signs one certificate, so that no key can pass for another's. */
export const PURPOSES = ['bus', 'gateway', 'routes'] as const;
export type Purpose = (typeof PURPOSES)[number];

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

export const authorityPath = (purpose: Purpose): string => `admin/${purpose}-authority.pem`;

export const newAuthority = (purpose: Purpose): Promise<Authority> => createAuthority(`Muster ${purpose} authority`);

export const formatAuthority = ({ chain, key }: Authority): string =>
  chain.join('') + key.export({ type: 'pkcs8', format: 'pem' }).toString();

/** The two files may be one. The certificates may be in any order. */
export async function readAuthority(certificateFile: string, keyFile: string): Promise<Authority> {
  const refuse = (cause: string): never => {
    throw new MusterError('usage', `cannot sign with ${certificateFile}: ${cause}`);
  };
  const read = (file: string): Promise<string> =>
    readFile(file, 'utf8').catch((error: unknown) => refuse(`${messageOf(error)}; check the path`));
  const [text, keyText] = [await read(certificateFile), await read(keyFile)];
  let certificates, key;
  try {
    certificates = Array.from(text.matchAll(CERTIFICATE), ([pem]) => new X509Certificate(pem));
    key = createPrivateKey({ key: keyText.slice(keyText.indexOf('-----')), passphrase: '' });
  } catch (error) {
    return refuse(`${messageOf(error)}; give a certificate and its key in PEM, without a passphrase`);
  }
  const signer = certificates.find((each) => each.checkPrivateKey(key));
  if (!signer) return refuse(`it has no certificate for the key in ${keyFile}; give the two that belong together`);
  if (!signer.ca) refuse("it is not an authority's certificate; give one with CA:TRUE");
  if (!['rsa', 'ec'].includes(key.asymmetricKeyType ?? ''))
    refuse('its key is neither RSA nor ECDSA; give one that is');

  const chain = [signer];
  for (let last = signer; last.subject !== last.issuer; chain.push(last)) {
    const issued = last;
    last =
      certificates.find((each) => !chain.includes(each) && issued.checkIssued(each)) ??
      refuse('it lacks the authorities above it; add their certificates to the file, up to the root');
  }
  const expired = chain.find(({ validTo }) => Date.parse(validTo) < Date.now());
  if (expired) refuse(`it expired on ${expired.validTo}; give one that is valid`);
  return { chain: chain.map(String), key };
}
