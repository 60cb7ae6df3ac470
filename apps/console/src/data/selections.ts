// What Maintenances and Silences select, and for how long.
import type { HealthEvent } from '@muster/contracts';
import { MANIFEST_MANAGER } from '@muster/contracts/core';
import { selectedAmong } from '@muster/domain/health/maintenance';
import { describeSelector, wholeSelector } from '../words.ts';
import { pathOf, type Api } from './api.ts';
import { now } from './clock.ts';
import type { Row } from './fleet.ts';
import type { List, Maintenance, Silence } from './shapes.ts';

type Spec = Maintenance['spec'];

export const hasEnded = ({ spec }: Readonly<{ spec: Pick<Spec, 'until'> }>): boolean =>
  Date.parse(spec.until ?? '') <= now();

export function phaseOf(maintenance: Maintenance): 'active' | 'scheduled' | 'waiting' | 'ended' {
  const { spec, status } = maintenance;
  if (hasEnded(maintenance)) return 'ended';
  if (status.started !== '' || (spec.from ?? spec.minAvailable) === undefined) return 'active';
  return Date.parse(spec.from ?? '') > now() ? 'scheduled' : 'waiting';
}

export const describeSelection = ({ workloads, service, agent, locality, selector }: Spec): string =>
  [
    workloads?.join(', '),
    service && `service ${service}`,
    agent && `agent ${agent}`,
    locality && `locality ${locality}`,
    selector && describeSelector(selector),
  ]
    .filter(Boolean)
    .join('; ');

export function selectedBy<Event extends Row | HealthEvent>(
  { metadata, spec }: Maintenance,
  events: readonly Event[],
): Event[] {
  const { workloads = [], service = '', agent = '', locality, selector } = spec;
  return selectedAmong(events, {
    metadata,
    spec: { workloads, service, agent, locality, selector: selector && wholeSelector(selector) },
  });
}

/** Those of the events that stay under maintenance without this one. */
export function heldWithout(
  ending: Maintenance,
  all: readonly Maintenance[],
  events: readonly HealthEvent[],
): { held: number; by: string[] } {
  const own = selectedBy(ending, events);
  const others = all.filter((each) => each.metadata.name !== ending.metadata.name && phaseOf(each) === 'active');
  const holds = [
    ...others.map((each) => [`the maintenance ${each.metadata.name}`, selectedBy(each, own)] as const),
    ['their applications', own.filter(({ consul }) => consul?.maintenance)] as const,
  ].filter(([, held]) => held.length > 0);
  return { held: new Set(holds.flatMap(([, held]) => held)).size, by: holds.map(([name]) => name) };
}

/**
 * Writes one under the command line's name for it. One of the same selection and start is replaced, which moves its
 * end. Any other keeps its name, since replacing it would end it unasked.
 */
export async function putSelection(
  api: Api,
  plural: 'maintenances' | 'silences',
  namespace: string,
  wanted: string,
  spec: Spec,
): Promise<void> {
  const { items } = await api.get<List<Maintenance | Silence>>(pathOf(plural, namespace), new AbortController().signal);
  const isOwn = ({ status }: Maintenance | Silence): boolean => status.managedBy === MANIFEST_MANAGER;
  const startOf = ({ from = '' }: Spec): number => (Date.parse(from) > now() ? Date.parse(from) : 0);
  const twin = items.find(
    (each) =>
      isOwn(each) &&
      !hasEnded(each) &&
      describeSelection(each.spec) === describeSelection(spec) &&
      startOf(each.spec) === startOf(spec),
  );
  const taken = new Set(
    items.filter((each) => each !== twin && !(isOwn(each) && hasEnded(each))).map(({ metadata }) => metadata.name),
  );
  const stem = wanted.toLowerCase().replace(/[^a-z\d.-]/g, '-');
  let name = twin?.metadata.name ?? stem;
  for (let number = 2; taken.has(name) || name.length > 253; number++)
    name = `${stem.slice(0, 240).replace(/[-.]+$/, '')}-${number}`;
  const { labels, annotations } = twin?.metadata ?? {};
  await api.write('PUT', pathOf(plural, namespace, name), {
    metadata: { labels, annotations },
    spec: { ...twin?.spec, ...spec, reason: spec.reason || twin?.spec.reason },
  });
}
