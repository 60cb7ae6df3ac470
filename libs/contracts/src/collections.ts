import type { Codec } from './codec.ts';
import {
  AuditBatch,
  Coverage,
  ExportProblem,
  HealthEvent,
  RefusedEvent,
  RepairBrake,
  ServiceHealth,
  SubscriptionProgress,
  Token,
  Uptime,
  WatchedAgent,
  WebhookProgress,
} from './generated/messages.ts';
import {
  auditSubject,
  BRAKE_SUBJECT,
  COVERAGE_SUBJECT,
  exportProblemSubject,
  healthSubject,
  progressSubject,
  refusedSubject,
  serviceSubject,
  tokenSubject,
  uptimeSubject,
  watchedAgentSubject,
} from './subjects.ts';

export interface StreamDefinition {
  readonly name: string;
  readonly subjects: readonly string[];
  /** Records kept for each subject. Below 16, a watch can be told "synced" too early. */
  readonly history: number;
  /** Where its records are stored first, in batches. It has one writer, which copies them from there. */
  readonly journal?: StreamDefinition;
}

export const JOURNAL_SUBJECT = 'muster.v1.journal.health';
/** The most of its records that go to `MUSTER_HEALTH` in one write. Muster's settings for NATS allow as many. */
export const PROJECTION_BATCH = 4000;

/** It is trimmed long before its limit. To have one makes NATS use blocks of 4 MB, not 8, and so cache less. */
const journal = { name: 'MUSTER_JOURNAL', subjects: [JOURNAL_SUBJECT], history: 1_000_000 } as const;

export const streams = {
  health: { name: 'MUSTER_HEALTH', subjects: ['muster.v1.health.>', 'muster.v1.service.>'], history: 256, journal },
  journal,
  resources: { name: 'MUSTER_RESOURCES', subjects: ['muster.v1.resource.>'], history: 16 },
  // Opening a large watch blocks writes to its stream for seconds, which would cost a leader its lease.
  leases: { name: 'MUSTER_LEASES', subjects: ['muster.v1.lease.>'], history: 16 },
} as const satisfies Record<string, StreamDefinition>;

/** The version of all that is stored. Each stream carries it in its metadata. Format 1 has no journal. */
export const STORE_FORMAT = 2;

/** Records of one type, a subject each. The subject is the record's key. */
export interface Collection<T> {
  readonly stream: StreamDefinition;
  /** What all of its subjects start with, up to and including a dot. */
  readonly prefix: string;
  readonly codec: Codec<T>;
  keyOf(record: T): string;
  /** For public records, which announce their own end in place of being deleted. */
  isFinal?(record: T): boolean;
}

export const healthEvents: Collection<HealthEvent> = {
  stream: streams.health,
  prefix: 'muster.v1.health.',
  codec: HealthEvent,
  keyOf: (event) => healthSubject(event.namespace, event.service, event.workload),
  isFinal: (event) => event.state === 'removed',
};

export const serviceTotals: Collection<ServiceHealth> = {
  stream: streams.health,
  prefix: 'muster.v1.service.',
  codec: ServiceHealth,
  keyOf: (totals) => serviceSubject(totals.namespace, totals.service),
  isFinal: (totals) => totals.total === 0,
};

export const repairBrake: Collection<RepairBrake> = {
  stream: streams.resources,
  prefix: 'muster.v1.resource.brakes.',
  codec: RepairBrake,
  keyOf: () => BRAKE_SUBJECT,
};

export const tokens: Collection<Token> = {
  stream: streams.resources,
  prefix: 'muster.v1.resource.tokens.',
  codec: Token,
  keyOf: ({ namespace, id }) => tokenSubject(namespace, id),
};

export const exportProblems: Collection<ExportProblem> = {
  stream: streams.resources,
  prefix: 'muster.v1.resource.exportproblems.',
  codec: ExportProblem,
  keyOf: (problem) => exportProblemSubject(problem.namespace, problem.workload, problem.bridge),
};

export const watchedAgents: Collection<WatchedAgent> = {
  stream: streams.resources,
  prefix: 'muster.v1.resource.watchedagents.',
  codec: WatchedAgent,
  keyOf: ({ namespace, name }) => watchedAgentSubject(namespace, name),
};

export const webhookProgress: Collection<WebhookProgress> = {
  stream: streams.resources,
  prefix: 'muster.v1.resource.deliveries.',
  codec: WebhookProgress,
  keyOf: ({ namespace, name }) => progressSubject(namespace, name),
};

export const refusedEvents: Collection<RefusedEvent> = {
  stream: streams.resources,
  prefix: 'muster.v1.resource.refusals.',
  codec: RefusedEvent,
  keyOf: ({ namespace, webhook, id }) => refusedSubject(namespace, webhook, id),
};

export const uptimes: Collection<Uptime> = {
  stream: streams.resources,
  prefix: 'muster.v1.resource.uptimes.',
  codec: Uptime,
  keyOf: ({ namespace, service }) => uptimeSubject(namespace, service),
};

export const coverage: Collection<Coverage> = {
  stream: streams.resources,
  prefix: 'muster.v1.resource.coverage.',
  codec: Coverage,
  keyOf: () => COVERAGE_SUBJECT,
};

/** Nobody watches it. */
export const auditLog: Collection<AuditBatch> = {
  stream: streams.resources,
  prefix: 'muster.v1.resource.audit.',
  codec: AuditBatch,
  keyOf: ({ day, id }) => auditSubject(day, id),
};

const SUBSCRIPTION_PREFIX = 'muster.v1.subscription.';

/** Nobody watches or backs up its stream, which a gateway makes when it first needs it. */
export const subscriptionProgress: Collection<SubscriptionProgress> = {
  stream: { name: 'MUSTER_SUBSCRIPTIONS', subjects: [`${SUBSCRIPTION_PREFIX}>`], history: 1 },
  prefix: SUBSCRIPTION_PREFIX,
  codec: SubscriptionProgress,
  keyOf: ({ consumer }) => SUBSCRIPTION_PREFIX + consumer,
};
