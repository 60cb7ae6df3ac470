import {
  healthEvents,
  kinds,
  serviceTotals,
  streams,
  type Collection,
  type HealthEvent,
  type Namespace,
  type Remediation,
  type ServiceHealth,
} from '@muster/contracts';
import { isGap } from '@muster/domain/health';
import { presentResource } from '@muster/domain/manifests';
import type { News, Origin } from './notice.ts';

/** How the records of one collection become events. */
export interface Topic<T> {
  readonly name: string;
  readonly collection: Collection<T>;
  originOf(record: T): Origin;
  /** `current` is undefined for a deletion. */
  newsOf(previous: T | undefined, current: T | undefined): News[];
  /** Whether the records themselves show that others came between them. */
  skips?(previous: T, current: T): boolean;
  /** True if its news does not depend on the record before it, and the history cannot have lost that one. */
  standsAlone?(record: T, latest: T): boolean;
}

const because = (reason: string): string => (reason === '' ? '' : `: ${reason}`);

const skipsRevision = (previous: { revision: number }, { revision }: { revision: number }): boolean =>
  revision !== 1 && revision !== previous.revision + 1;

export const health: Topic<HealthEvent> = {
  name: 'health',
  collection: healthEvents,
  originOf: ({ namespace, workload, service, labels }) => ({
    namespace,
    subject: `workloads/${workload}`,
    service,
    labels,
  }),
  newsOf(_previous, event) {
    if (!event) return [];
    const { namespace, workload, state, previousState, reason } = event;
    const before = previousState === '' ? 'new' : `was ${previousState}`;
    const summary = `${namespace}/${workload} is ${state} (${before})${because(reason)}`;
    return [
      {
        type: 'dev.muster.health.changed',
        data: event,
        summary: state === previousState ? undefined : summary,
        states: [state, previousState],
        supersedes: true,
      },
    ];
  },
  skips: isGap,
  // Half, since the table that `latest` is from may trail the stream.
  standsAlone: (event, latest) =>
    event.uid === latest.uid && latest.revision - event.revision < streams.health.history / 2,
};

export const service: Topic<ServiceHealth> = {
  name: 'service',
  collection: serviceTotals,
  originOf: ({ namespace, service }) => ({ namespace, subject: `services/${service}`, service }),
  newsOf(_previous, totals) {
    if (!totals) return [];
    const fallback = totals.failingOpen ? `, and is failing open to ${totals.serving}` : '';
    const summary = `The service ${totals.namespace}/${totals.service} has ${totals.routable} of ${totals.total} instances routable${fallback}`;
    return [{ type: 'dev.muster.service.changed', data: totals, summary, supersedes: true }];
  },
  skips: skipsRevision,
};

export const membership: Topic<Namespace> = {
  name: 'membership',
  collection: kinds.Namespace,
  originOf: ({ metadata: { name } }) => ({ namespace: name, subject: 'membership' }),
  newsOf(previous, current) {
    if (previous?.status.mesh === current?.status.mesh) return [];
    const tell = (verb: string, record: Namespace | undefined): News[] => {
      if (!record?.status.mesh) return [];
      const data = { namespace: record.metadata.name, mesh: record.status.mesh };
      const summary = `The namespace ${data.namespace} ${verb} the mesh ${data.mesh}`;
      return [{ type: `dev.muster.membership.${verb}`, data, summary }];
    };
    return [...tell('left', previous), ...tell('joined', current)];
  },
};

export const repair: Topic<Remediation> = {
  name: 'repair',
  collection: kinds.Remediation,
  originOf: ({ metadata: { namespace, labels }, spec: { workload, service } }) => ({
    namespace,
    subject: `workloads/${workload}`,
    service,
    labels,
  }),
  newsOf(previous, current) {
    if (!current) return [];
    const { metadata, spec, status } = current;
    const before = previous?.metadata.uid === metadata.uid ? previous.status : undefined;
    const tell = (verb: string, words: string): News[] => [
      {
        type: `dev.muster.repair.${verb}`,
        data: presentResource(kinds.Remediation, current),
        summary: `The repair ${metadata.name} of ${metadata.namespace}/${spec.workload} ${words}`,
      },
    ];
    if (status.outcome !== '')
      return before?.outcome ? [] : tell('ended', `ended (${status.outcome})${because(status.message)}`);
    if (!before) return tell('started', `started${because(spec.message)}`);
    const step = status.steps.length;
    return step > Math.max(1, before.steps.length)
      ? tell('escalated', `went on to step ${step} of ${spec.steps.length}`)
      : [];
  },
};
