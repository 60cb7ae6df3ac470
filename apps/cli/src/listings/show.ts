import { clean } from '@muster/platform/command';
import { connect } from '../connect.ts';
import { followItems, interruption } from '../follow.ts';
import { warnOfNoMesh } from '../mesh-warnings.ts';
import { loadYaml, print, printData, printList, tell, toJsonLine } from '../output/print.ts';
import { TextTable, type Column } from '../output/table.ts';
import { valueAt } from '../output/values.ts';
import { StaleWarnings } from '../staleness.ts';
import type { Listing } from './listing.ts';
import { fetchTarget, filterOf, isNarrowed, nothingFound, type Target, type TargetFlags } from './targets.ts';

export const LIST_FORMATS = ['wide', 'json', 'yaml', 'name'];

export type ShowFlags = TargetFlags & Readonly<{ output?: string }>;

const titleOf = (listing: Listing, item: object): string => clean(`${listing.singular}/${listing.nameOf(item).name}`);

function tableOf(listing: Listing, flags: ShowFlags, { withKind = false } = {}): TextTable {
  const namespace: Column = { title: 'NAMESPACE', cell: (item) => listing.nameOf(item).namespace };
  const name: Column = {
    title: 'NAME',
    cell: (item) => (withKind ? titleOf(listing, item) : listing.nameOf(item).name),
  };
  const spansNamespaces = flags.allNamespaces === true && listing.kind?.namespaced !== false;
  const columns = [...(spansNamespaces ? [namespace] : []), name, ...listing.columns];
  return new TextTable(columns, { wide: flags.output === 'wide' });
}

/** Prints the targets once. */
export async function show(targets: readonly Target[], flags: ShowFlags): Promise<void> {
  const warnings = new StaleWarnings();
  const client = connect(flags, warnings);
  const groups = await Promise.all(
    targets.map(async (target) => ({ ...target, items: await fetchTarget(client, target, flags) })),
  );
  const items = groups.flatMap((group) => group.items);
  const named = targets.flatMap(({ names }) => names).length;
  if (named > 0 && items.length === 0) return;

  const { output } = flags;
  const list = { ...(warnings.all.length > 0 && { stale: warnings.all }), items };
  if (output === 'json' || output === 'yaml')
    return named === 1 ? printData(output, items[0]) : printList(output, list);
  if (output === 'name')
    return print(groups.flatMap((group) => group.items.map((item) => titleOf(group.listing, item))));
  const listings = targets.map(({ listing }) => listing);
  if (items.length === 0) return tell(nothingFound(listings, flags));
  const tables = groups
    .filter((group) => group.items.length > 0)
    .map((group) => tableOf(group.listing, flags, { withKind: targets.length > 1 }).render(group.items));
  print(tables.map((lines) => lines.join('\n')).join('\n\n'));
  const isMeshless = (item: object): boolean => (valueAt(item, 'status.mesh') ?? valueAt(item, 'mesh')) === '';
  const meshless = groups
    .filter(({ listing }) => listing.filters.includes('mesh'))
    .flatMap(({ listing, items }) => items.filter(isMeshless).map((item) => listing.nameOf(item).namespace));
  await warnOfNoMesh(client, meshless);
}

/** Prints the target, and then each change. */
export async function showChanges(target: Target, flags: ShowFlags): Promise<void> {
  const { listing, names } = target;
  const client = connect(flags);
  void new StaleWarnings().follow(client);
  const signals = listing.watch(client, filterOf(target, flags), { signal: interruption() });
  const wanted = (item: object): boolean => names.length === 0 || names.includes(listing.nameOf(item).name);
  const table = tableOf(listing, flags);
  const format = await itemFormat(listing, flags.output);

  for await (const step of followItems(listing, signals, { wanted })) {
    if (step.type === 'snapshot') print(format === undefined ? table.render(step.items) : step.items.map(format));
    else if (step.type === 'changed') print(format?.(step.item) ?? table.row(step.item));
    else if (format !== undefined) print(format({ ...step.item, deleted: true }));
    else print(`${titleOf(listing, step.item)} ${isNarrowed(flags) ? 'deleted, or no longer selected' : 'deleted'}`);
  }
}

/** Undefined for a table. */
async function itemFormat(listing: Listing, output?: string): Promise<((item: object) => string) | undefined> {
  if (output === 'json') return toJsonLine;
  if (output === 'name') return (item) => titleOf(listing, item) + ('deleted' in item ? ' deleted' : '');
  if (output !== 'yaml') return undefined;
  const toYaml = await loadYaml();
  return (item) => `---\n${toYaml(item)}`;
}
