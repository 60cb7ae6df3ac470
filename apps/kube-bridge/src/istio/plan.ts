import type { HealthEvent, Session, Workload } from '@muster/contracts';
import { formatTime, SECOND, tryParseDuration } from '@muster/contracts/core';
import { checksOf, findCondition, HOST_UNREACHABLE, MASS_SILENCE } from '@muster/domain/model';
import { ownerReferenceTo, pick, type KubeObject, type OwnerReference } from '@muster/platform/kube';
import {
  annotationOf,
  AUTO_GROUP,
  autoGroupOf,
  CONNECTED_AT,
  CONTROLLER,
  DISCONNECTED_AT,
  HEALTH_CHECKS,
  HEALTHY,
  healthyOf,
  isControlled,
  MUSTER,
  OWN_REASON,
  SESSION,
  type Entry,
  type EntryCondition,
} from './types.ts';
import { isProbed, verdictIn } from './verdicts.ts';
import type { Pair } from './view.ts';

/** Istio's grace period, for a workload that sets no `cleanupAfter`. */
const GRACE_MS = 10 * SECOND;

type Annotations = Readonly<Record<string, string | undefined>>;

/** The parts of an entry that Muster may write, other than its status. */
export interface Body {
  readonly metadata: {
    readonly annotations?: Annotations;
    readonly labels?: Readonly<Record<string, string>>;
    readonly ownerReferences?: readonly OwnerReference[];
  };
  readonly spec?: object;
}

interface EntryFacts extends Pick<Pair, 'entry' | 'workload' | 'event' | 'group'> {
  /** The store's. */
  readonly epoch: string;
  /** Whether the store may have forgotten the entry's agent, and that agent may still turn up. */
  readonly isHeld: boolean;
}

/** What the entry should be. A part that is absent stays as it is. */
export interface Plan {
  readonly isDeleted?: boolean;
  readonly body?: Body;
  readonly conditions?: readonly EntryCondition[];
  readonly wakeAt?: number;
  /** Its traffic depends on its health, and Muster has no check to tell that by. */
  readonly lacksCheck?: boolean;
}

const formatSession = ({ epoch, number }: Session): string => `${epoch}/${number}`;

/**
 * Whether the store has seen the session that the entry was connected in, so that what it lacks has really gone.
 * `sequence` is that of the workload's latest record or its deletion; session numbers follow the same count.
 */
export function remembers(entry: Entry, epoch: string, sequence: number): boolean {
  const [itsEpoch, number] = (annotationOf(entry, SESSION) ?? '').split('/');
  return itsEpoch === epoch && sequence >= Number(number);
}

export function planEntry(facts: EntryFacts, now: number): Plan {
  const { entry, workload, event, epoch, isHeld } = facts;
  const session = workload?.status.session;
  const connected = session && findCondition(event?.conditions ?? [], 'Connected');
  const hasLease = connected?.status === 'True' || connected?.reason === HOST_UNREACHABLE;
  if (workload && event && session?.epoch === epoch && hasLease) {
    return connect(facts, workload, event, formatSession(session), now);
  }
  if (!entry || !isControlled(entry) || isHeld) return {};
  if (!session) return cleanUp(entry, now);
  if (connected?.status !== 'False' || connected.reason === MASS_SILENCE) return {};

  // A policy may keep a lost workload on the roll for its repair, but Istio must stop sending traffic to it.
  const lostAt = Date.parse(connected.since);
  const wakeAt = lostAt + (tryParseDuration(workload.spec.cleanupAfter) ?? GRACE_MS);
  return now < wakeAt ? { body: disconnect(entry, lostAt), wakeAt } : cleanUp(entry, lostAt);
}

function connect(
  { entry, group }: EntryFacts,
  workload: Workload,
  event: HealthEvent,
  session: string,
  now: number,
): Plan {
  const isUnprobed = !isProbed(workload, event);
  const isGated = annotationOf(entry, HEALTH_CHECKS) !== undefined;
  // istiod drops the reports for an entry that it does not control, and Muster has none to put in their place.
  const isWithIstiod = !isControlled(entry) && annotationOf(entry, CONNECTED_AT) !== undefined;
  if (isUnprobed && isGated && isWithIstiod) return { lacksCheck: true };

  // Every istiod cleans up any entry whose time of connection is old, whoever controls it, but none that has no time.
  const connection = {
    [CONTROLLER]: MUSTER,
    [CONNECTED_AT]: undefined,
    [DISCONNECTED_AT]: undefined,
    [SESSION]: session,
  };
  const stored = healthyOf(entry);
  const keepsGate = isGated && stored && (stored.reason !== OWN_REASON || event.state === 'maintenance');
  const gate = keepsGate && { [HEALTH_CHECKS]: annotationOf(entry, HEALTH_CHECKS) };
  const body = group ? automaticEntry(workload, event, group, { ...gate, ...connection }) : annotate(entry, connection);
  if (body.metadata.annotations?.[HEALTH_CHECKS] === undefined) {
    return group ? { body, conditions: othersThanHealthy(entry) } : {};
  }
  if (!isUnprobed) return { body, conditions: withVerdict(entry, event, now) };
  return { body, conditions: withoutChecks(entry, event, now), lacksCheck: true };
}

function automaticEntry(workload: Workload, event: HealthEvent, group: KubeObject, connection: Annotations): Body {
  const { address, ports, network, locality, serviceAccount, reporting } = workload.spec;
  const weight = event.ownWeight === undefined ? workload.spec.weight : event.weight;
  const labels = pick(workload.metadata.labels, (key) => key !== 'istio-locality');
  const isChecked = reporting === 'required' || (reporting === '' && checksOf(workload).length > 0);
  const annotations = {
    ...workload.metadata.annotations,
    ...(isChecked && { [HEALTH_CHECKS]: 'true' }),
    [AUTO_GROUP]: group.metadata.name,
    ...connection,
  };
  return {
    metadata: { ...filled({ labels }), annotations, ownerReferences: [ownerReferenceTo(group, true)] },
    spec: filled({ address, ports, labels, network, locality, weight, serviceAccount }),
  };
}

const isBlank = (value: unknown): boolean =>
  value === '' || (value instanceof Object && Object.keys(value).length === 0);

const filled = <T extends object>(fields: T): Partial<T> =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => !isBlank(value))) as Partial<T>;

export function bodyOf(entry: Entry | undefined): Body {
  const { annotations, labels, ownerReferences } = entry?.metadata ?? {};
  return { metadata: { annotations, labels, ownerReferences }, spec: entry?.spec };
}

function annotate(entry: Entry | undefined, annotations: Annotations): Body {
  const { metadata, spec } = bodyOf(entry);
  return { metadata: { ...metadata, annotations: { ...metadata.annotations, ...annotations } }, spec };
}

const disconnect = (entry: Entry, time: number): Body =>
  annotate(entry, {
    [CONNECTED_AT]: undefined,
    [DISCONNECTED_AT]: annotationOf(entry, DISCONNECTED_AT) ?? formatTime(time),
  });

const cleanUp = (entry: Entry, lostAt: number): Plan =>
  autoGroupOf(entry) === ''
    ? { body: disconnect(entry, lostAt), conditions: othersThanHealthy(entry) }
    : { isDeleted: true };

const othersThanHealthy = (entry: Entry | undefined): EntryCondition[] | undefined =>
  entry?.status?.conditions?.filter(({ type }) => type !== HEALTHY);

/** Another's verdict stands, but for a maintenance. One of Muster's own has lost its ground. */
function withoutChecks(entry: Entry | undefined, event: HealthEvent, now: number): EntryCondition[] | undefined {
  const stored = healthyOf(entry);
  if (event.state === 'maintenance' && stored?.status === 'True') return withVerdict(entry, event, now);
  return event.state !== 'maintenance' && stored?.reason === OWN_REASON ? othersThanHealthy(entry) : undefined;
}

/** While Muster has no verdict, as after an agent's restart, the stored one stands. */
function withVerdict(entry: Entry | undefined, event: HealthEvent, now: number): EntryCondition[] | undefined {
  const [verdict, stored] = [verdictIn(event), healthyOf(entry)];
  if (!verdict) return undefined;
  const [status, message] = verdict.isHealthy ? ['True', undefined] : ['False', verdict.message];
  if (stored?.status === status && stored.message === message && stored.reason === OWN_REASON) return undefined;
  const time = formatTime(now);
  const healthy = { type: HEALTHY, status, reason: OWN_REASON, message, lastProbeTime: time, lastTransitionTime: time };
  const conditions = entry?.status?.conditions ?? [];
  return stored ? conditions.map((each) => (each === stored ? healthy : each)) : [...conditions, healthy];
}
