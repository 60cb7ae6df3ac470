import type { HealthEvent } from '@muster/contracts';
import { foldService, isSameService, messageOf, MusterError, parseSince } from '@muster/contracts/core';
import type { Period } from '@muster/domain/history';
import { fields } from '@muster/domain/manifests';
import {
  formatMeshRef,
  matchesSelector,
  parseMeshRef,
  parseSelector,
  requireNamespace,
  STATES,
  type Caller,
  type Selection,
  type Traits as IndexedTraits,
} from '@muster/domain/model';
import type { Clock } from '@muster/platform/runtime';
import * as z from 'zod';

/** What a filter looks at. A resource that is no workload has only the first two. */
export type Traits = Pick<HealthEvent, 'namespace' | 'labels'> &
  Partial<Pick<HealthEvent, 'service' | 'workload' | 'state' | 'mesh' | 'agent'>>;

/** Every part that is set must hold. */
export interface Filter extends Readonly<z.output<typeof filterQuery>> {
  /** The namespaces that the caller may see, if not all. */
  readonly within?: readonly string[];
}

export function matches(filter: Filter, traits: Traits): boolean {
  return (
    (filter.namespace === undefined || filter.namespace === traits.namespace) &&
    (filter.within === undefined || filter.within.includes(traits.namespace)) &&
    (filter.service === undefined || isSameService(filter.service, traits.service ?? '')) &&
    (filter.workload === undefined || filter.workload === traits.workload) &&
    (filter.mesh === undefined || filter.mesh === traits.mesh) &&
    (filter.agent === undefined || filter.agent === traits.agent) &&
    (filter.state === undefined || filter.state.includes(traits.state ?? '')) &&
    (filter.labelSelector === undefined || matchesSelector(filter.labelSelector, traits.labels))
  );
}

/** The filter, as an index takes it. */
export function selectionOf({
  labelSelector,
  namespace,
  within,
  service,
  workload,
  mesh,
  agent,
  state,
}: Filter): Selection {
  return {
    selector: labelSelector,
    fields: { workload, agent, service: service && foldService(service), namespace: namespace ?? within, state, mesh },
  };
}

export function indexedTraits(traits: Traits): IndexedTraits {
  const { labels, namespace, service = '', workload = '', mesh = '', agent = '', state = '' } = traits;
  return { labels, fields: { workload, agent, service: foldService(service), namespace, state, mesh } };
}

/** Narrows a filter to what the caller may see. */
export function seenBy<F extends Filter>(caller: Caller, filter: F): F {
  if (filter.namespace !== undefined) requireNamespace(filter.namespace, caller);
  return caller.namespaces.length === 0 ? filter : { ...filter, within: caller.namespaces };
}

const states = z.string().transform((text, context) => {
  const words = text.split(',').map((word) => word.trim());
  const wrong = words.find((word) => !STATES.some((state) => state === word));
  if (wrong !== undefined) context.addIssue(`${JSON.stringify(wrong)} is not a state; use ${STATES.join(', ')}`);
  return words;
});

export const parsedBy = <T>(parse: (text: string) => T): z.ZodType<T, string> =>
  z.string().transform((text, context) => {
    try {
      return parse(text);
    } catch (error) {
      context.addIssue(messageOf(error));
      return z.NEVER;
    }
  });

const selector = parsedBy(parseSelector);
export const since = (clock: Clock): z.ZodType<Date, string> =>
  parsedBy((text) => new Date(parseSince(text, clock.now())));
/** The query parameters that choose a stretch of the past. */
export const intervalQuery = (
  clock: Clock,
  usual: string,
): Record<'since', z.ZodType<Date>> & Record<'until', z.ZodType<Date | undefined>> => ({
  since: since(clock).prefault(usual).describe(`From this time with a zone, or this long ago. By default ${usual}.`),
  until: since(clock).optional().describe('Up to this time, or this long ago. By default now.'),
});

export function periodIn({ since: from, until }: Readonly<{ since: Date; until?: Date }>): Period {
  if (until && until < from) throw new MusterError('invalid', 'until is before since; swap them');
  return { from: from.getTime(), to: until?.getTime() ?? Infinity };
}

export const meshName = parsedBy((text) => formatMeshRef(parseMeshRef(text)));

/** The query parameters that make a `Filter`. */
export const filterQuery = z
  .strictObject({
    namespace: fields.namespace.describe('Only this namespace.'),
    service: fields.service.describe('Only instances of this service.'),
    workload: fields.name.describe('Only workloads of this name.'),
    state: states.describe('Only these states, with commas between.'),
    labelSelector: selector.describe('Only those whose labels match, as in app=web,tier!=db.'),
    mesh: meshName.describe('Only members of this mesh, as NAMESPACE/NAME.'),
    agent: fields.name.describe('Only workloads that this agent reports for.'),
  })
  .partial();
