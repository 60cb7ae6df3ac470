import type { Codec } from './codec.ts';
import { streams, type Collection } from './collections.ts';
import { Agent, Maintenance, Workload, WorkloadGroup, type Metadata, type Source } from './generated/messages.ts';
import { resourceSubject } from './subjects.ts';

export const API_VERSION = 'muster.dev/v1';

/** What the messages of all kinds have in common. */
export interface Resource {
  readonly metadata: Metadata;
  readonly spec: object;
  readonly status: { readonly managedBy: string; readonly source?: Source };
}

interface KindFacts {
  readonly name: string;
  /** Its name in subjects and routes. */
  readonly plural: string;
  /** The one service that writes it. */
  readonly service: string;
  readonly namespaced: boolean;
  /** False for a record that Muster keeps by itself. */
  readonly appliable: boolean;
}

export interface Kind<T extends Resource = Resource> extends KindFacts, Collection<T> {
  key(namespace: string, name: string): string;
}

function kind<T extends Resource>(
  codec: Codec<T>,
  facts: Pick<KindFacts, 'name' | 'plural' | 'service'> & Partial<KindFacts>,
): Kind<T> {
  const key = (namespace: string, name: string): string => resourceSubject(facts.plural, namespace, name);
  return {
    namespaced: true,
    appliable: true,
    ...facts,
    stream: streams.resources,
    prefix: `muster.v1.resource.${facts.plural}.`,
    codec,
    key,
    keyOf: ({ metadata }) => key(metadata.namespace, metadata.name),
  };
}

export const kinds = {
  Workload: kind(Workload, { name: 'Workload', plural: 'workloads', service: 'registration' }),
  WorkloadGroup: kind(WorkloadGroup, { name: 'WorkloadGroup', plural: 'workloadgroups', service: 'registration' }),
  Agent: kind(Agent, { name: 'Agent', plural: 'agents', service: 'registration', appliable: false }),
  Maintenance: kind(Maintenance, { name: 'Maintenance', plural: 'maintenances', service: 'health-aggregation' }),
};

export const allKinds: readonly Kind[] = Object.values(kinds);
