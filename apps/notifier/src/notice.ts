import type { EventFilter } from '@muster/contracts';
import { foldService } from '@muster/contracts/core';
import { matchesSelector } from '@muster/domain/model';

export const MISSED = 'dev.muster.events.missed';

/** What an event is about. A filter does not look at a part that is absent. */
export interface Origin {
  readonly namespace?: string;
  /** As in `workloads/web-1`. Events of one subject are sent in order. */
  readonly subject?: string;
  readonly service?: string;
  readonly labels?: Readonly<Record<string, string>>;
}

/** Whom an event concerns, where that is more than its origin. No list of namespaces means all. */
export interface Reach {
  readonly namespaces: readonly string[] | undefined;
  readonly services: readonly string[];
}

/** What a change of a record means. */
export interface News {
  readonly type: string;
  readonly data: object;
  /** One sentence for people. Absent if they would not care. */
  readonly summary?: string;
  /** The state that a workload is in, and the one before. */
  readonly states?: readonly string[];
  /** It holds its subject's whole state, so it can stand in for earlier ones. */
  readonly supersedes?: boolean;
  readonly reach?: Reach;
  /** Those whom this reaches have heard it before. */
  readonly knownTo?: Reach;
}

/** One event, as it is for every Webhook and format. */
export interface Notice extends Origin, News {
  /** It follows from the stored record, so it is the same in every try and in every replica. */
  readonly id: string;
  /** The word for it in a filter's `types`. */
  readonly topic?: string;
  /** In its stream. Of merged changes, the first one's. */
  readonly sequence: number;
  readonly time: number;
  /** How many changes it stands for, if it was held down. */
  readonly changes?: number;
}

/** Events of one lane are sent one after another. */
export const laneOf = ({ namespace = '', subject = '' }: Origin): string => `${namespace}/${subject}`;

export const missed = (reason: string): News => ({
  type: MISSED,
  data: { reason },
  summary: `Events may have been missed: ${reason}`,
});

const admits = (wanted: readonly string[], value: string | undefined): boolean =>
  wanted.length === 0 || value === undefined || wanted.includes(value);

/** `home` is the Webhook's namespace. */
export function isWanted(filter: EventFilter, home: string, notice: Notice): boolean {
  const { types, namespaces, services, selector, states } = filter;
  const isReached = (reach: Reach): boolean =>
    (namespaces.includes('*') ||
      (reach.namespaces?.some((each) => admits(namespaces.length > 0 ? namespaces : [home], each)) ?? true)) &&
    (reach.services.length === 0 ||
      reach.services.some((each) => admits(services.map(foldService), foldService(each))));
  const { reach, knownTo } = notice;
  if (reach) return admits(types, notice.topic) && isReached(reach) && !(knownTo && isReached(knownTo));
  return (
    admits(types, notice.topic) &&
    (namespaces.includes('*') || admits(namespaces.length > 0 ? namespaces : [home], notice.namespace)) &&
    admits(services.map(foldService), notice.service && foldService(notice.service)) &&
    (!selector || !notice.labels || matchesSelector(selector, notice.labels)) &&
    (notice.states?.some((state) => admits(states, state)) ?? true)
  );
}
