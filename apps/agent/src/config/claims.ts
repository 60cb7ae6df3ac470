import { Claim } from '@muster/contracts';
import type { Problem } from '@muster/manifests';
import { automaticName } from '@muster/model';
import type { Part } from './files.ts';
import type { AgentFile, Entry } from './schema.ts';

/** For the entries that do not give their own. */
export type EntryDefaults = Pick<AgentFile, 'network' | 'locality'> & Readonly<{ hostAddress: string | undefined }>;

/** A workload's actions by name. Only the names leave the host. */
export type Commands = ReadonlyMap<string, readonly string[]>;

export function claimOf(entry: Entry, defaults: EntryDefaults): Claim {
  const { workload, group, name, labels, annotations, takeOver, actions: commands = {}, ...spec } = entry;
  const actions = Object.keys(commands).sort();
  if (workload !== undefined) return Claim.create({ name: workload, declared: true, spec, actions });

  const { network = defaults.network ?? '', locality = defaults.locality } = spec;
  const address = spec.address ?? (group === undefined ? undefined : defaults.hostAddress) ?? '';
  return Claim.create({
    name: name ?? automaticName(group ?? '', address, network),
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
      if (claim.group !== '' && claim.spec.address === '') {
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
