import type { CheckResult, HealthEvent } from '@muster/contracts';
import { outcomesIn } from '@muster/domain/health';
import { findCondition, HOST_UNREACHABLE } from '@muster/domain/model';
import { indexesOf, nodeNameOf, type Indexes, type NodeFacts } from './nodes.ts';
import { serviceIdOf, type Instance } from './services.ts';

export const STATUSES = ['passing', 'warning', 'critical'] as const;
type Status = (typeof STATUSES)[number];

export interface Check extends Indexes {
  readonly Node: string;
  readonly CheckID: string;
  readonly Name: string;
  readonly Status: Status;
  readonly Notes: string;
  readonly Output: string;
  readonly ServiceID: string;
  readonly ServiceName: string;
  readonly ServiceTags: readonly string[];
  readonly Type: string;
  readonly Definition: object;
}

type Own = Pick<Check, 'CheckID' | 'Name' | 'Status'> & Partial<Check>;

/** A check without a result is critical, as in Consul. */
const statusOf = (result: string): Status => (result === 'passing' || result === 'warning' ? result : 'critical');
const milder = (a: Status, b: Status): Status => (STATUSES.indexOf(a) < STATUSES.indexOf(b) ? a : b);

const complete = (Node: string, instance: Instance | undefined, { CheckID, Name, Status, ...rest }: Own): Check => ({
  ...{ Node, CheckID, Name, Status, Notes: '', Output: '' },
  ServiceID: instance?.service ? serviceIdOf(instance) : '',
  ServiceName: instance?.service ?? '',
  ServiceTags: instance?.tags ?? [],
  ...{ Type: '', Definition: {}, CreateIndex: 0, ModifyIndex: 0 },
  ...rest,
});

export const checkIdOf = (instance: Instance, name: string): string =>
  instance.consul?.checks.find((check) => check.name === name)?.id ?? `${serviceIdOf(instance)}:${name}`;

export function describeCheck(node: string, instance: Instance, { name, status, message }: CheckResult): Check {
  const {
    title = name,
    notes: Notes = '',
    type: Type = '',
  } = instance.consul?.checks.find((check) => check.name === name) ?? {};
  const own = {
    CheckID: checkIdOf(instance, name),
    Name: title,
    Status: statusOf(status),
    Notes,
    Output: message,
    Type,
  };
  return complete(node, instance, own);
}

export const maintenanceCheck = (node: string, instance: Instance, reason: string): Check =>
  complete(node, instance, {
    CheckID: `_service_maintenance:${serviceIdOf(instance)}`,
    Name: 'Service Maintenance Mode',
    Status: 'critical',
    Notes: reason,
    Type: 'maintenance',
  });

export const statusOfInstance = ({ state }: HealthEvent, getsTraffic: boolean): Status =>
  getsTraffic ? (state === 'degraded' ? 'warning' : 'passing') : 'critical';

/**
 * Clients take the worst check for the instance's health, so that must be `status`: no check is shown as worse, and
 * where none is as bad, a further one gives the reason.
 */
export function checksOfInstance(instance: HealthEvent, status: Status): Check[] {
  const { conditions, created, state, reason, weight } = instance;
  const node = nodeNameOf(instance);
  const checks = outcomesIn(conditions).map((outcome): Check => {
    const check = describeCheck(node, instance, outcome);
    const since = findCondition(conditions, `check/${outcome.name}`)?.since;
    return { ...check, Status: milder(check.Status, status), ...indexesOf(created, since) };
  });
  if (state === 'maintenance')
    return [...checks, { ...maintenanceCheck(node, instance, reason), ...indexesOf(created) }];
  if (status === 'passing' || checks.some(({ Status }) => Status === status)) return checks;
  const Output = weight === 0 ? 'Its weight is 0' : `It is ${state}: ${reason}`;
  const own = { CheckID: `_muster:${serviceIdOf(instance)}`, Name: 'Muster', Status: status, Output };
  return [...checks, complete(node, instance, { ...own, ...indexesOf(created) })];
}

export function isCutOff({ conditions }: HealthEvent): boolean {
  const connected = findCondition(conditions, 'Connected');
  return connected?.status === 'False' || connected?.reason === HOST_UNREACHABLE;
}

/** Consul's own check of whether a node's agent is alive. */
export function checksOfNode({ name, hasAgent, created }: NodeFacts, isLost: boolean): Check[] {
  const verdict = isLost
    ? ({ Status: 'critical', Output: 'Agent not live or unreachable' } as const)
    : ({ Status: 'passing', Output: 'Agent alive and reachable' } as const);
  const own = { CheckID: 'serfHealth', Name: 'Serf Health Status', ...verdict, ...indexesOf(created) };
  return hasAgent ? [complete(name, undefined, own)] : [];
}
