import { API_VERSION, kinds } from '@muster/contracts';
import { shapes } from '@muster/contracts/shapes';
import { ROLES } from '@muster/domain/model';
import * as z from 'zod';
import { KINDS_WITH_HEALTH } from '../explain/staleness.ts';
import { SHOWN_FIELDS } from '../views/tokens.ts';
import { fieldsOf, message, sparse } from './messages.ts';

export type KindName = keyof typeof kinds;

const text = z.string();
const texts = z.array(text);
const count = z.uint32();
const named = (id: string, description: string, shape: z.ZodRawShape): z.ZodObject =>
  z.object(shape).meta({ id, description });

const staleness = named('Staleness', 'A service whose work is out of date.', {
  service: text.describe('health-aggregation, remediation, incidents, kube-bridge, consul-bridge or gateway.'),
  cluster: text.describe("A bridge's name. Empty for any other service."),
  since: text,
  message: text,
});
const stale = z.array(staleness).optional().describe('Present while some of this is out of date.');

/** The parts of a status that the views join to it. */
const JOINED: Partial<Record<KindName, z.ZodRawShape>> = {
  Workload: fieldsOf('HealthEvent', 'state', 'routable', 'reason', 'mesh', 'conditions', 'probing'),
  MemberRoll: {
    members: texts.describe('The configured, pending and terminating ones.'),
    configuredMembers: texts,
    pendingMembers: texts,
    terminatingMembers: texts,
    pendingReasons: z.array(z.object({ namespace: text, reason: text, message: text })),
  },
  Agent: {
    detection: z.enum(['peers', 'lease']).describe('What would show that its host has died.'),
    detectionReason: z.string().optional().describe('Why that is only its lease.'),
  },
  Webhook: { delivery: message('WebhookDelivery').optional().describe('If it has an event filter.') },
};

const metadata = named('Metadata', 'What all resources have.', {
  ...sparse('Metadata').shape,
  name: text,
  resourceVersion: text
    .optional()
    .describe('Opaque. A PUT that holds it fails if the resource has changed or gone since.'),
});

function resource(kind: KindName): z.ZodObject {
  const spec = sparse(`${kind}Spec`);
  return named(kind, shapes[kind].description ?? kind, {
    apiVersion: z.literal(API_VERSION),
    kind: z.literal(kind),
    metadata,
    spec: kind === 'Webhook' ? spec.omit({ secret: true }) : spec,
    status: z.object({
      ...JOINED[kind],
      ...fieldsOf(`${kind}Status`),
      ...(KINDS_WITH_HEALTH.includes(kind) && { stale }),
    }),
  });
}

const kindNames = Object.keys(kinds) as KindName[];
const resources = Object.fromEntries(kindNames.map((kind) => [kind, resource(kind)])) as Record<KindName, z.ZodObject>;

const causes = z.array(
  named('Cause', 'Something that stands in the way, and what would change that.', {
    reason: text.describe('One CamelCase word, for programs.'),
    message: text,
    cure: text,
  }),
);

const repairBrief = named('RepairBrief', 'A repair, in short.', {
  name: text,
  policy: text,
  dryRun: z.boolean(),
  attempt: count,
  step: text.describe('As in "1 of 2, action restart". Empty before the first.'),
  outcome: text,
  message: text,
  started: text,
  ended: text,
});

const policyExplanation = named('PolicyExplanation', 'What one policy makes of a workload.', {
  name: text,
  dryRun: z.boolean(),
  standing: text.describe('healthy, pending, unhealthy, unsettled or excluded.'),
  summary: text,
  dueAt: text.describe('When it is due for repair, if it is pending.'),
  remediate: z.boolean().describe('Whether a repair would start now.'),
  expected: count,
  currentHealthy: count,
  budget: text,
  causes,
  warnings: texts,
});

const watchedEvent = named('WatchedEvent', 'A health event, as a subscriber gets it.', {
  ...fieldsOf('HealthEvent'),
  gap: z.literal(true).optional().describe('Earlier changes of the workload may have been missed.'),
});

const token = {
  id: text.describe("NAMESPACE/AGENT for an agent's credential."),
  state: z.enum(['valid', 'expired', 'revoked']),
  ...fieldsOf('Token', ...SHOWN_FIELDS),
};

const brake = message('RepairBrake');
const heldAgents = z
  .array(z.object({ namespace: text, name: text, since: text }))
  .describe('Agents that fell silent together, whose cleanup and repairs wait.');

const next = text.optional().describe('If there are too many: the time of the first that is left out.');
const seconds = z.number();

/** All that the gateway answers with. Routes refer to these by name, so that they are built only for the document. */
const problem = named('Problem', 'An error, as in RFC 9457.', {
  type: text,
  title: text,
  status: count,
  detail: text.describe('The cause and the cure.'),
  code: text.describe(
    'For programs: invalid, unauthenticated, forbidden, not-found, conflict, unavailable or internal.',
  ),
  errors: z
    .array(z.object({ field: text, message: text }))
    .optional()
    .describe('The wrong fields or parameters.'),
});

export const answers = {
  ...resources,
  CheckResult: message('CheckResult'),
  HealthEvent: message('HealthEvent'),
  ServiceHealth: message('ServiceHealth'),
  WatchedEvent: watchedEvent,
  Staleness: staleness,
  Signal: named('Signal', 'The data of an event whose name says all.', {}),

  Explanation: named('Explanation', 'Why a workload gets no traffic or no repair.', {
    ...fieldsOf('HealthEvent', 'namespace', 'workload', 'state', 'probing'),
    stale,
    rootCause: z
      .object({ summary: text, incident: text.describe('NAMESPACE/NAME, or empty while there is none.') })
      .optional()
      .describe('Present while it is out of traffic, and an incident covers it or a dependency is down.'),
    traffic: z.object({ receives: z.boolean(), summary: text, causes }),
    repair: z.object({
      summary: text,
      causes,
      policies: z.array(policyExplanation).describe('Those that select it.'),
      active: repairBrief.optional(),
      latest: repairBrief.optional().describe('The last one that has ended.'),
    }),
    exports: z
      .array(z.object(fieldsOf('ExportProblem', 'system', 'bridge', 'message', 'since')))
      .describe('What keeps a bridge from passing it on to another system.'),
  }),
  NamespaceExplanation: named('NamespaceExplanation', 'Which mesh a namespace is in, and why.', {
    namespace: text,
    mesh: text.describe('NAMESPACE/NAME, or empty if it is in none.'),
    claims: z.array(message('MeshClaim')),
    causes,
  }),

  StateCounts: named('StateCounts', 'How many workloads have each state.', { stale, states: z.record(text, count) }),
  WaitResult: named('WaitResult', 'How a wait has ended.', {
    stale,
    met: z.boolean().describe('False if the time ran out.'),
    message: text.describe('How things stand, and what is missing.'),
  }),
  Drain: named('Drain', 'Whether traffic has left the workloads of a maintenance.', {
    drained: z.boolean(),
    waitingFor: texts,
  }),
  HistoryPage: named('HistoryPage', 'What has happened, oldest first.', {
    stale,
    items: z.array(
      z.object({
        time: text,
        type: text.describe('health, maintenance, repair, incident or service.'),
        namespace: text,
        service: text,
        name: text.describe('Of the workload, the incident or the service.'),
        state: text.describe('In one word: a state, or what has happened.'),
        message: text,
      }),
    ),
    next,
  }),
  Availability: named('Availability', 'How one service fared. The seconds add up to the time in which it existed.', {
    namespace: text,
    service: text,
    from: text,
    to: text,
    availability: z.number().optional().describe('The share of the known time that it was up, from 0 to 1.'),
    upSeconds: seconds,
    downSeconds: seconds,
    unknownSeconds: seconds,
    outages: count,
    meanRecoverySeconds: seconds.optional(),
    objective: z.number().optional(),
    budgetLeftSeconds: seconds.optional().describe('Below 0 once the objective is missed.'),
  }),
  AuditPage: named('AuditPage', 'Who changed what, oldest first.', { items: z.array(message('AuditEntry')), next }),

  RepairsOverview: named('RepairsOverview', 'The repairs under way, and what holds others back.', {
    stale,
    brake,
    heldAgents,
    active: z.array(resources.Remediation).describe('Oldest first.'),
    blocked: z
      .array(z.object({ namespace: text, policy: text, dryRun: z.boolean(), reason: text, message: text, since: text }))
      .describe('What keeps a policy from repairing, besides the brake.'),
  }),
  RepairsPaused: named('RepairsPaused', 'The brake, once it is on.', { brake }),
  RepairsResumed: named('RepairsResumed', 'The brake, once it is off.', { brake }),
  ReleasePlan: named('ReleasePlan', 'What comes of releasing the agents that fell silent together.', {
    agents: heldAgents,
    effects: z
      .array(
        z.object({
          namespace: text,
          workloads: z.array(text),
          action: z.enum(['repair', 'delete', 'none']),
          message: text,
        }),
      )
      .describe('What happens to their workloads. Repairs come first, then deletions.'),
  }),

  Subscription: named('Subscription', 'A durable subscription. An empty namespace, service or workload means all.', {
    namespace: text,
    name: text,
    service: text,
    workload: text,
    ackWait: text.describe('How long a worker may hold an event in silence.'),
    pending: z.int().nonnegative().describe('How many events are not yet acknowledged.'),
    created: text,
    consumer: text.describe('Its consumer on the stream MUSTER_HEALTH, for a plain NATS client.'),
  }),
  Delivery: named('Delivery', 'An event that a worker holds.', {
    event: watchedEvent,
    attempt: count.describe('1, unless a worker may have had a try at it before.'),
    receipt: text.describe('For ack, extend and release.'),
  }),

  RefusedEvent: named('RefusedEvent', 'An event that a Webhook refused while it accepted others.', {
    ...fieldsOf('RefusedEvent', 'id', 'type', 'source', 'subject', 'time', 'refused', 'error', 'resending'),
    data: z.record(text, z.unknown()),
  }),
  Tally: message('Tally'),

  Token: named('Token', "A token or an agent's credential, without its secret.", token),
  NewToken: named('NewToken', 'A token with its text, which is never shown again.', { token: text, ...token }),
  Caller: named('Caller', 'Who a request is from, and what they may do.', {
    name: text,
    role: z.enum(ROLES),
    ...fieldsOf('Token', 'description', 'namespaces', 'meshes', 'subscriptions'),
  }),

  PrometheusTargets: z
    .array(z.object({ targets: texts, labels: z.record(text, text) }))
    .meta({ id: 'PrometheusTargets', description: "Target groups, for Prometheus's HTTP service discovery." }),

  ServiceDependencies: named('ServiceDependencies', 'How the services that one depends on are doing.', {
    namespace: text,
    service: text,
    down: text.optional().describe('The deepest of them that is down, as NAMESPACE/SERVICE.'),
    backAt: text.optional().describe('When the last of them came back.'),
  }),

  Problem: problem,
  BulkAnswer: named('BulkAnswer', 'What came of one of many writes: an outcome or a problem.', {
    outcome: text.optional().describe('created, configured, unchanged or deleted.'),
    problem: problem.optional(),
  }),
};

export type AnswerName = keyof typeof answers;
