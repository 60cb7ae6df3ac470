import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, MusterError } from '@muster/contracts/core';
import { checkKeyPair, type KeyPair } from '@muster/platform/http';
import { reread, type Context } from '@muster/platform/runtime';

/** Where a certificate and its key may be, for an entry of the folder. */
function placesOf(name: string): [cert: string, key: string][] {
  if (name.endsWith('.key'))
    return [
      [name.replace(/key$/, 'crt'), name],
      [name.replace(/key$/, 'pem'), name],
    ];
  if (name === 'privkey.pem') return [['fullchain.pem', name]];
  // A Kubernetes Secret, and a folder of certbot's.
  return [
    [join(name, 'tls.crt'), join(name, 'tls.key')],
    [join(name, 'fullchain.pem'), join(name, 'privkey.pem')],
  ];
}

/** By the certificate's path, in the order of their names. */
function readFolder(folder: string): Record<string, KeyPair> {
  const has = (path: string): boolean => existsSync(join(folder, path));
  const read = (path: string): string => readFileSync(join(folder, path), 'utf8').replace(/^\uFEFF/, '');
  const pairs: Record<string, KeyPair> = {};
  for (const name of readdirSync(folder)
    .filter((each) => !each.startsWith('.'))
    .sort()) {
    const place = placesOf(name).find((paths) => paths.every(has));
    if (place) pairs[place[0]] = { cert: read(place[0]), key: read(place[1]) };
    else if (name.endsWith('.key')) throw new Error(`${name} has no certificate beside it`);
    else if (name.endsWith('.pem')) {
      const both = read(name);
      if (both.includes('PRIVATE KEY')) pairs[name] = { cert: both, key: both };
    }
  }
  return pairs;
}

function checkPairs(pairs: Readonly<Record<string, KeyPair>>): void {
  if (Object.keys(pairs).length === 0) throw new Error('it holds no certificate with a key');
  for (const [name, pair] of Object.entries(pairs)) {
    try {
      checkKeyPair(pair);
    } catch (cause) {
      throw new Error(`${name}: ${messageOf(cause)}`, { cause });
    }
  }
}

/** The folder's certificates now. `onChange` gets them again after each change that leaves all of them usable. */
export function followCertificates(context: Context, folder: string, onChange: (pairs: KeyPair[]) => void): KeyPair[] {
  const source = { what: 'the certificates', read: () => readFolder(folder), check: checkPairs };
  try {
    return Object.values(reread(context, source, (pairs) => onChange(Object.values(pairs))));
  } catch (cause) {
    const cure = 'give each as NAME.crt with NAME.key, or as NAME.pem with both';
    throw new MusterError('usage', `--certificates: cannot use ${folder}: ${messageOf(cause)}; ${cure}`, { cause });
  }
}
