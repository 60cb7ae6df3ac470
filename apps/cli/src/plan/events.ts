import { Condition, HealthEvent, type Workload } from '@muster/contracts';
import { formatTime } from '@muster/contracts/core';
import type { Listed } from '@muster/domain/manifests';
import { evaluateObservation, findCondition, type State } from '@muster/domain/model';

const STATES_BY_CONDITION: readonly (readonly [string, State])[] = [
  ['Connected', 'unknown'],
  ['Live', 'dead'],
  ['Started', 'starting'],
  ['Ready', 'unready'],
];

const needsReports = ({ spec }: Workload): boolean =>
  spec.reporting === 'required' || (spec.reporting === '' && spec.checks.length > 0);

/** Those of a workload that has been applied, and that no agent has reported for. */
function firstConditions(workload: Workload, since: string): Condition[] {
  const summary = needsReports(workload) ? 'Unknown' : 'True';
  return [
    ...['Connected', ...workload.spec.checks.map(({ name }) => `check/${name}`)].map((type) => ({
      type,
      status: 'Unknown',
    })),
    ...['Started', 'Live', 'Ready'].map((type) => ({ type, status: summary })),
  ].map((finding) => Condition.create({ ...finding, since }));
}

function stateFrom(conditions: readonly Condition[], workload: Workload): State {
  const statusOf = (type: string): string | undefined => findCondition(conditions, type)?.status;
  if (statusOf('Connected') === 'Unknown' && needsReports(workload)) return 'unknown';
  return STATES_BY_CONDITION.find(([type]) => statusOf(type) === 'False')?.[1] ?? 'healthy';
}

/** The health event that the engine would get for a workload in a file. What the file leaves out is worked out. */
export function eventOf({ workload, health }: Listed, uid: string, now: number): HealthEvent {
  const { metadata, spec } = workload;
  const { observed } = spec;
  const { created = formatTime(now), conditions = firstConditions(workload, created) } = health;
  const reported = { state: health.state ?? stateFrom(conditions, workload), reason: health.reason };
  const isOverruled = reported.state === 'maintenance' || reported.state === 'removed';
  return HealthEvent.create({
    ...((observed && !isOverruled ? evaluateObservation(observed) : undefined) ?? reported),
    namespace: metadata.namespace,
    workload: metadata.name,
    labels: metadata.labels,
    service: spec.service,
    uid,
    created,
    time: created,
    conditions: [...(observed?.conditions ?? []), ...conditions],
    observed,
  });
}
