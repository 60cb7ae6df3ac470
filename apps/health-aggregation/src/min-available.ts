import { kinds, type Maintenance, type Workload } from '@muster/contracts';
import { foldService } from '@muster/contracts/core';
import { selectionOf } from '@muster/domain/health';
import { amountOf } from '@muster/domain/remediation';
import { eventKeyOf, type View } from './view.ts';

const MOST_NAMED = 5;

/** The keys of the workloads. A name leads straight to its key, so the index of workloads need not hold the names. */
export function selectWorkloads(view: View, selection: ReturnType<typeof selectionOf>): Set<string> {
  const { name: names, ...fields } = selection.fields;
  const named = names.length > 0 ? names.map((name) => kinds.Workload.key(fields.namespace, name)) : undefined;
  return view.workloadsByTraits.selected({ ...selection, fields }, named);
}

export function getsTraffic({ events }: View, workload: Workload): boolean {
  const event = events.get(eventKeyOf(workload));
  return event !== undefined && event.routable && event.weight > 0;
}

/** How the maintenance would break its `minAvailable`, if it would. A service of which it takes nothing is not its concern. */
export function findShortfall(
  view: View,
  maintenance: Maintenance,
  isAvailable: (workload: Workload) => boolean,
): string | undefined {
  const { metadata, spec } = maintenance;
  if (spec.minAvailable === '') return undefined;
  const available = (keys: Iterable<string>): Workload[] =>
    [...keys].flatMap((key) => view.workloads.get(key) ?? []).filter(isAvailable);
  const selected = selectWorkloads(view, selectionOf(maintenance));
  const services = new Set(
    available(selected)
      .map((workload) => foldService(workload.spec.service))
      .filter(Boolean),
  );
  const shortfalls = [...services].sort().flatMap((service) => {
    const all = view.workloadsByTraits.selected({ fields: { namespace: metadata.namespace, service } });
    const left = available([...all].filter((key) => !selected.has(key))).length;
    const needed = amountOf(spec.minAvailable, all.size, Math.ceil);
    return left < needed ? `${service} with ${left} of the ${needed} instances that it must keep` : [];
  });
  const more = shortfalls.length > MOST_NAMED ? `, and ${shortfalls.length - MOST_NAMED} more services` : '';
  return shortfalls.length === 0
    ? undefined
    : `it would leave ${shortfalls.slice(0, MOST_NAMED).join(', and ')}${more}`;
}
