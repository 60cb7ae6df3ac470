import type { Codec } from './codec.ts';
import { streams, type Collection } from './collections.ts';
import * as messages from './generated/messages.ts';
import type { Metadata, Source } from './generated/messages.ts';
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
  // One change asks for the same key several times, and a new string costs a lookup more than the lookup itself does.
  let last = { namespace: '', name: '', key: resourceSubject(facts.plural, '', '') };
  const key = (namespace: string, name: string): string => {
    if (name !== last.name || namespace !== last.namespace)
      last = { namespace, name, key: resourceSubject(facts.plural, namespace, name) };
    return last.key;
  };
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
  Workload: kind(messages.Workload, { name: 'Workload', plural: 'workloads', service: 'registration' }),
  WorkloadGroup: kind(messages.WorkloadGroup, {
    name: 'WorkloadGroup',
    plural: 'workloadgroups',
    service: 'registration',
  }),
  Agent: kind(messages.Agent, { name: 'Agent', plural: 'agents', service: 'registration', appliable: false }),
  Maintenance: kind(messages.Maintenance, {
    name: 'Maintenance',
    plural: 'maintenances',
    service: 'health-aggregation',
  }),
  WeightOverride: kind(messages.WeightOverride, {
    name: 'WeightOverride',
    plural: 'weightoverrides',
    service: 'health-aggregation',
  }),
  Namespace: kind(messages.Namespace, {
    name: 'Namespace',
    plural: 'namespaces',
    service: 'membership',
    namespaced: false,
  }),
  Mesh: kind(messages.Mesh, { name: 'Mesh', plural: 'meshes', service: 'membership' }),
  MeshMember: kind(messages.MeshMember, { name: 'MeshMember', plural: 'meshmembers', service: 'membership' }),
  MemberRoll: kind(messages.MemberRoll, { name: 'MemberRoll', plural: 'memberrolls', service: 'membership' }),
  RemediationPolicy: kind(messages.RemediationPolicy, {
    name: 'RemediationPolicy',
    plural: 'remediationpolicies',
    service: 'remediation',
  }),
  Remediation: kind(messages.Remediation, {
    name: 'Remediation',
    plural: 'remediations',
    service: 'remediation',
    appliable: false,
  }),
  Webhook: kind(messages.Webhook, { name: 'Webhook', plural: 'webhooks', service: 'remediation' }),
  ServicePolicy: kind(messages.ServicePolicy, {
    name: 'ServicePolicy',
    plural: 'servicepolicies',
    service: 'incidents',
  }),
  Silence: kind(messages.Silence, { name: 'Silence', plural: 'silences', service: 'incidents' }),
  Incident: kind(messages.Incident, { name: 'Incident', plural: 'incidents', service: 'incidents', appliable: false }),
};

export const allKinds: readonly Kind[] = Object.values(kinds);
