import { Claim } from '@muster/contracts';
import type { Problem } from '@muster/domain/manifests';
import { automaticName, normaliseName } from '@muster/domain/model';
import type { Part } from './files.ts';
import type { AgentFile, Entry } from './schema.ts';

/** For the entries that do not give their own. */
export type EntryDefaults = Pick<AgentFile, 'network' | 'locality'> &
  Readonly<{ agent: string; hostAddress: string | undefined }>;

/** A workload's actions by name. Only the names leave the host. */
export type Commands = ReadonlyMap<string, readonly string[]>;

/** Such an entry can be the same on many hosts, since each gives it an address and a name of its own. */
const isOfThisHost = ({ group, id }: Entry): boolean => (group ?? id) !== undefined;

export function claimOf(entry: Entry, defaults: EntryDefaults): Claim {
  const { workload, group, name, id, labels, annotations, takeOver, actions: commands = {}, ...spec } = entry;
  const actions = Object.keys(commands).sort();
  if (workload !== undefined) return Claim.create({ name: workload, declared: true, spec, actions });

  const { network = defaults.network ?? '', locality = defaults.locality } = spec;
  const address = spec.address ?? (isOfThisHost(entry) ? defaults.hostAddress : undefined) ?? '';
  return Claim.create({
    name:
      name ??
      (id === undefined ? automaticName(group ?? '', address, network) : normaliseName(`${id}-${defaults.agent}`)),
    group,
    spec: { ...spec, address, network, locality },
    labels,
    annotations,
    actions,
    takeOver,
  });
}

export function claimsOf(
  parts: readonly Part[],
  defaults: EntryDefaults,
): { claims: Claim[]; commands: Map<string, Commands>; problems: Problem[] } {
  const claims: Claim[] = [];
  const commands = new Map<string, Commands>();
  const problems: Problem[] = [];
  const places = new Map<string, Problem>();
  for (const { content, blame } of parts) {
    for (const [index, entry] of (content.workloads ?? []).entries()) {
      const path = ['workloads', index];
      const claim = claimOf(entry, defaults);
      const first = places.get(claim.name);
      if (isOfThisHost(entry) && claim.spec.address === '') {
        problems.push(blame(path, 'needs an address, and this host has only loopback; add address'));
      } else if (first) {
        const cause = `is named ${claim.name}, like the workload at ${first.file ?? ''}:${first.line ?? 1}`;
        problems.push(blame(path, `${cause}; rename or remove one`));
      }
      places.set(claim.name, first ?? blame(path, ''));
      claims.push(claim);
      const actions = Object.entries(entry.actions ?? {});
      commands.set(claim.name, new Map(actions.map(([name, { command }]) => [name, command])));
    }
  }
  return { claims, commands, problems };
}
