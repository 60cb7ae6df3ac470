import { hasCode, MusterError } from '@muster/contracts/core';
import { offer } from '@muster/platform/command';
import type { Client, Filter, ObjectName } from '@muster/sdk/client';
import { Argument } from 'commander';
import { namespaceOf, scopeOf, type ClientFlags } from '../connect.ts';
import { complain } from '../output/print.ts';
import { sorted, type Listing } from './listing.ts';

/** What the words of a command line name. With no names, it is all that the filters let through. */
export interface Target<L extends Listing = Listing> {
  readonly listing: L;
  readonly names: readonly string[];
}

export type TargetFlags = ClientFlags &
  Readonly<{ selector?: string; service?: string; state?: string; mesh?: string; agent?: string }>;

const pluralsOf = (listings: readonly Listing[]): string => listings.map(({ plural }) => plural).join(', ');

/** The words that `readTargets` reads. */
export const targetsArgument = (listings: readonly Listing[]): Argument =>
  offer(
    new Argument('[words...]'),
    listings.map(({ plural }) => plural),
  );

/** The help's list of kinds. */
export function kindsHelp(listings: readonly Listing[]): string {
  const width = Math.max(...listings.map(({ plural }) => plural.length));
  const lines = listings.map(({ plural, shortNames }) => `  ${plural.padEnd(width)}  ${shortNames[0] ?? ''}`.trimEnd());
  return `\nKinds, also in the singular or by the short name beside them:\n${lines.join('\n')}`;
}

function listingNamed<L extends Listing>(word: string, listings: readonly L[]): L {
  const wanted = word.toLowerCase();
  const found = listings.find(({ singular, plural, shortNames }) => [singular, plural, ...shortNames].includes(wanted));
  if (found !== undefined) return found;
  throw new MusterError(
    'usage',
    `${JSON.stringify(word)} is not a kind here; write one of ${pluralsOf(listings)}, then any names`,
  );
}

/** Reads `KIND[,KIND...] [NAME...]` or `KIND/NAME...`. */
export function readTargets<L extends Listing>(words: readonly string[], listings: readonly L[]): Target<L>[] {
  const [first, ...rest] = words;
  if (first === undefined) throw new MusterError('usage', `name a kind: one of ${pluralsOf(listings)}`);
  const stray = rest.find((word) => word.includes('/') !== first.includes('/'));
  if (stray !== undefined) {
    const cure = 'write KIND NAME... or KIND/NAME..., and give a namespace with -n';
    throw new MusterError('usage', `${JSON.stringify(stray)} does not go with ${JSON.stringify(first)}; ${cure}`);
  }
  const pairs = first.includes('/')
    ? words.map((word) => ({ kind: word.slice(0, word.indexOf('/')), names: [word.slice(word.indexOf('/') + 1)] }))
    : first.split(',').map((kind) => ({ kind, names: rest }));

  const namesOf = new Map<L, string[]>();
  for (const { kind, names } of pairs) {
    if (names.includes('')) throw new MusterError('usage', `a name of ${kind} is empty`);
    const listing = listingNamed(kind, listings);
    namesOf.set(listing, [...(namesOf.get(listing) ?? []), ...names]);
  }
  return [...namesOf].map(([listing, names]) => ({ listing, names: [...new Set(names)] }));
}

/** Refuses flags that would have no effect on the target. */
export function filterOf({ listing, names }: Target, flags: TargetFlags): Filter {
  const { selector: labelSelector, service, state, mesh, agent } = flags;
  const given = [
    ['--selector', 'labelSelector', labelSelector],
    ['--service', 'service', service],
    ['--state', 'state', state],
    ['--mesh', 'mesh', mesh],
    ['--agent', 'agent', agent],
  ] as const;
  for (const [flag, filter] of given.filter(([, , value]) => value !== undefined)) {
    if (names.length > 0) throw new MusterError('usage', `give names or ${flag}, not both`);
    if (!listing.filters.includes(filter)) {
      throw new MusterError('usage', `${flag} does not apply to ${listing.plural}; leave it out`);
    }
  }
  if (names.length > 0 && flags.allNamespaces === true) {
    throw new MusterError('usage', 'a name is looked up in one namespace; give -n in place of -A');
  }
  return { namespace: scopeOf(flags), labelSelector, service, state, mesh, agent };
}

/** Fetches the target's items. A name that is not found is reported, and the others are still fetched. */
export async function fetchTarget(client: Client, target: Target, flags: TargetFlags): Promise<object[]> {
  const { listing, names } = target;
  const filter = filterOf(target, flags);
  if (names.length === 0) return sorted(listing, await listing.list(client, filter));
  const items: object[] = [];
  for (const name of names) {
    try {
      items.push(await listing.get(client, { namespace: namespaceOf(flags), name }));
    } catch (error) {
      if (!hasCode(error, 'not-found')) throw error;
      complain(error.message);
    }
  }
  return items;
}

export const isNarrowed = ({ selector, service, state, mesh, agent }: TargetFlags): boolean =>
  (selector ?? service ?? state ?? mesh ?? agent) !== undefined;

/** What to say when a list is empty. */
export function nothingFound(listings: readonly Listing[], flags: TargetFlags): string {
  const namespace = listings.every(({ kind }) => kind?.namespaced === false) ? undefined : scopeOf(flags);
  const what = listings.map(({ plural }) => (plural === 'health' ? 'workloads' : plural)).join(' or ');
  const matching = isNarrowed(flags) ? 'matching ' : '';
  return `No ${matching}${what}${namespace === undefined ? '' : ` in namespace ${namespace}`}.`;
}

/** Reads `NAME`, or `NAMESPACE/NAME` as `muster watch` prints it, or `workload/NAME` as `muster get -o name` does. */
export function workloadNamed(word: string, flags: ClientFlags): ObjectName {
  const [, namespace, name] = /^(?:workload\/|([^/]+)\/)?([^/]+)$/.exec(word) ?? [];
  if (name === undefined) throw new MusterError('usage', `${JSON.stringify(word)} is not a workload's name`);
  if (namespace !== undefined && namespace !== (flags.namespace ?? namespace)) {
    throw new MusterError('usage', `${JSON.stringify(word)} is not in the namespace that -n gives; leave one out`);
  }
  return { namespace: namespace ?? namespaceOf(flags), name };
}
