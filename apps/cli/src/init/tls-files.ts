import { authorityPath, formatAuthority, newAuthority, type Purpose } from './authority.ts';
import { issue, newKey, type Authority } from './certificates.ts';
import { ROUTE_FILES } from './nats-config.ts';

/** Contents by path, in the order of writing. */
export type Files = Map<string, string>;

export interface Terms {
  readonly hosts: readonly string[];
  readonly days: number;
}

export const DEFAULT_DAYS = 3650;

/** The same clients give the same tokens to all of these, so they share a certificate. */
export const TOKEN_TAKERS = ['gateway', 'consul-api', 'xds'];

/** Where each certificate and its key are, less their endings. The others are copies of the first. */
export const PLACES: Readonly<Record<Purpose, readonly string[]>> = {
  bus: ['nats/tls'],
  gateway: TOKEN_TAKERS.map((service) => `${service}/tls`),
  routes: ['nats/route'],
};

export const certify = (purpose: Purpose, authority: Authority, key: string, terms: Terms): Promise<string> =>
  issue(authority, { ...terms, name: `Muster ${purpose}`, isPeer: purpose === 'routes', key });

/** A new certificate and key, and the root that clients must trust. An authority that is given is not written down. */
export async function tlsFiles(
  purpose: Purpose,
  terms: Terms,
  given?: Authority,
): Promise<{ root: string; files: Files }> {
  const authority = given ?? (await newAuthority(purpose));
  const [key, root] = [newKey(), authority.chain.at(-1) ?? ''];
  const certificate = await certify(purpose, authority, key, terms);
  const files: Files = new Map(given ? [] : [[authorityPath(purpose), formatAuthority(authority)]]);
  for (const place of PLACES[purpose]) files.set(`${place}.crt`, certificate).set(`${place}.key`, key);
  if (purpose === 'routes') files.set(`nats/${ROUTE_FILES.ca_file}`, root);
  return { root, files };
}
