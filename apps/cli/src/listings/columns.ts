import type { Selector } from '@muster/contracts';
import { wordsOf } from '../maintenance-plan.ts';
import { statesOf } from '../output/event-line.ts';
import { ageField, field, type Column } from '../output/table.ts';
import { brief, listAt, span, textAt, valueAt } from '../output/values.ts';
import { faultsOf, INCIDENT_COLUMNS } from './incidents.ts';
import { modeOf, outcomeOf, REPAIR_PROGRESS_COLUMNS, stepsOf, troubleOf } from './repairs.ts';

const wide = { wide: true };

/** What a Maintenance or a policy selects, in a few words. Two with the same words select the same. */
export function selectionOf(item: object): string {
  const text = (name: string): string => textAt(item, `spec.${name}`);
  const selector = valueAt(item, 'spec.selector') as Partial<Selector> | undefined;
  const labels = wordsOf({ matchLabels: {}, matchExpressions: [], ...selector });
  const named = ['service', 'agent', 'locality'].map((name) => text(name) && `${name}/${text(name)}`);
  return [text('workloads'), ...named, labels].filter((part) => part !== '').join(',') || 'all';
}

function ends(maintenance: object, now: number): string {
  const left = Date.parse(textAt(maintenance, 'spec.until')) - now;
  const ahead = Date.parse(textAt(maintenance, 'spec.from')) - now;
  const isWaiting = !(left <= 0) && !Number.isNaN(ahead) && textAt(maintenance, 'status.started') === '';
  if (isWaiting) return ahead > 0 ? `starts in ${span(ahead)}` : 'waits to start';
  if (Number.isNaN(left)) return 'never';
  return left > 0 ? `in ${span(left)}` : 'ended';
}

const eventsOf = (webhook: object): string =>
  valueAt(webhook, 'spec.events') === undefined
    ? ''
    : textAt(webhook, 'spec.events.types') ||
      (['', 'cloudevents'].includes(textAt(webhook, 'spec.format')) ? 'all' : 'incident');

function lastErrorOf(webhook: object, now: number): string {
  const text = (name: string): string => textAt(webhook, `status.delivery.${name}`);
  return text('lastError') && `${span(now - Date.parse(text('lastErrorTime')))} ago: ${text('lastError')}`;
}

const conditionOf = (item: object, type: string): unknown =>
  listAt(item, 'status.conditions').find((condition) => valueAt(condition, 'type') === type);

const statusOf = (title: string, type: string): Column => ({
  title,
  cell: (item) => textAt(conditionOf(item, type), 'status'),
  coloured: true,
});

const messageOf = (type: string): Column => ({
  title: 'REASON',
  cell: (item) => textAt(conditionOf(item, type), 'message'),
  prose: true,
});

function whyNotApplied(group: object): string {
  const applied = conditionOf(group, 'Applied');
  return textAt(applied, 'status') === 'True' ? '' : textAt(applied, 'message');
}

const manager = field('MANAGER', 'status.managedBy', wide);
const readiness = [statusOf('READY', 'Ready'), manager, messageOf('Ready')];

/** The columns between a kind's name and its age. A kind that is not here gets its manager. */
const KIND_COLUMNS: Readonly<Record<string, readonly Column[]>> = {
  Workload: [
    field('SERVICE', 'spec.service'),
    field('ADDRESS', 'spec.address'),
    field('STATE', 'status.state', { coloured: true }),
    field('MESH', 'status.mesh'),
    field('ROUTABLE', 'status.routable', wide),
    field('PORTS', 'spec.ports', wide),
    field('AGENT', 'status.agent', wide),
    field('GROUP', 'status.group', wide),
    manager,
    field('REASON', 'status.reason', { prose: true }),
  ],
  WorkloadGroup: [
    field('SERVICE', 'spec.template.service'),
    field('WORKLOADS', 'status.workloads'),
    field('UPDATED', 'status.updatedWorkloads'),
    { title: 'CHECKS', cell: (group) => brief(listAt(group, 'spec.checks').map((check) => valueAt(check, 'name'))) },
    field('PORTS', 'spec.template.ports', wide),
    manager,
    { title: 'REASON', cell: whyNotApplied, prose: true },
  ],
  Agent: [
    { title: 'WORKLOADS', cell: (agent) => String(listAt(agent, 'spec.claims').length) },
    field('ZONE', 'status.zone'),
    field('VERSION', 'status.version'),
    field('DETECTION', 'status.detection'),
    field('ADDRESS', 'status.peerAddress', wide),
    field('SESSION', 'status.session.number', wide),
    field('REASON', 'status.detectionReason', { ...wide, prose: true }),
  ],
  Maintenance: [
    { title: 'SELECTS', cell: selectionOf },
    field('WORKLOADS', 'status.workloads'),
    { title: 'ENDS', cell: ends },
    field('UNTIL', 'spec.until', wide),
    manager,
    field('REASON', 'spec.reason', { prose: true }),
  ],
  WeightOverride: [
    field('WEIGHT', 'spec.weight'),
    { title: 'ENDS', cell: ends },
    field('UNTIL', 'spec.until', wide),
    manager,
  ],
  Silence: [
    { title: 'SELECTS', cell: selectionOf },
    { title: 'ENDS', cell: ends },
    field('UNTIL', 'spec.until', wide),
    manager,
    field('REASON', 'spec.reason', { prose: true }),
  ],
  ServicePolicy: [
    field('DEPENDS ON', 'spec.dependsOn'),
    { title: 'MIN HEALTHY', cell: (policy) => textAt(policy, 'spec.minHealthy') || '1' },
    field('ALERT AFTER', 'spec.alertAfter'),
    field('OBJECTIVE', 'spec.objective'),
    manager,
    { title: 'REASON', cell: faultsOf, prose: true },
  ],
  Incident: INCIDENT_COLUMNS,
  Namespace: [field('MESH', 'status.mesh'), manager, messageOf('InMesh')],
  Mesh: readiness,
  MeshMember: [
    {
      title: 'MESH',
      cell: (item) => ['namespace', 'name'].map((part) => textAt(item, `spec.meshRef.${part}`)).join('/'),
    },
    ...readiness,
  ],
  MemberRoll: [
    {
      title: 'CONFIGURED',
      cell: (roll) => `${listAt(roll, 'status.configuredMembers').length}/${listAt(roll, 'status.members').length}`,
    },
    field('MEMBERS', 'status.members', wide),
    ...readiness,
  ],
  RemediationPolicy: [
    { title: 'MODE', cell: modeOf },
    {
      title: 'HEALTHY',
      cell: (policy) => ['currentHealthy', 'expected'].map((part) => textAt(policy, `status.${part}`)).join('/'),
    },
    {
      title: 'REPAIRING',
      cell: (policy) => String(listAt(policy, 'status.cases').filter((each) => valueAt(each, 'ended') === '').length),
    },
    statusOf('ALLOWED', 'RemediationAllowed'),
    { title: 'SELECTS', cell: selectionOf, ...wide },
    { title: 'STEPS', cell: (policy) => stepsOf(policy).join(', '), ...wide },
    manager,
    { title: 'REASON', cell: troubleOf, prose: true },
  ],
  Remediation: [
    ...REPAIR_PROGRESS_COLUMNS,
    { title: 'OUTCOME', cell: outcomeOf, coloured: true },
    field('CAUSE', 'spec.reason', wide),
  ],
  Webhook: [
    field('URL', 'spec.url'),
    field('SIGNED', 'status.signed'),
    { title: 'EVENTS', cell: eventsOf },
    field('DELIVERY', 'status.delivery.state', { coloured: true }),
    field('SENT', 'status.delivery.delivered'),
    field('ASIDE', 'status.delivery.setAside'),
    field('SKIPPED', 'status.delivery.skipped', wide),
    field('GAPS', 'status.delivery.gaps', wide),
    field('FORMAT', 'spec.format', wide),
    field('HOLD-DOWN', 'spec.holdDown', wide),
    field('TIMEOUT', 'spec.timeout', wide),
    manager,
    { title: 'LAST ERROR', cell: lastErrorOf, prose: true },
  ],
};

export const columnsOfKind = (kind: string): Column[] => [
  ...(KIND_COLUMNS[kind] ?? [field('MANAGER', 'status.managedBy')]),
  ageField('AGE', 'metadata.creationTimestamp'),
  field('LABELS', 'metadata.labels', wide),
];

export const HEALTH_COLUMNS: readonly Column[] = [
  field('SERVICE', 'service'),
  field('STATE', 'state', { coloured: true }),
  field('ROUTABLE', 'routable'),
  ageField('CHANGED', 'time'),
  field('ADDRESS', 'address', wide),
  field('AGENT', 'agent', wide),
  field('MESH', 'mesh', wide),
  field('TAGS', 'tags', wide),
  field('REVISION', 'revision', wide),
  field('REASON', 'reason', { prose: true }),
];

export const SERVICE_COLUMNS: readonly Column[] = [
  { title: 'TRAFFIC', cell: (item) => `${textAt(item, 'serving')}/${textAt(item, 'total')}` },
  ageField('CHANGED', 'time'),
  { title: 'STATES', cell: statesOf, prose: true },
];
