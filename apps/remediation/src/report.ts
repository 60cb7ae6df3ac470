import { type RemediationPolicyStatus as Status } from '@muster/contracts';
import { findCondition } from '@muster/domain/model';
import { isActive, isOpen } from '@muster/domain/remediation';
import type { Term } from '@muster/platform/election';
import type { View } from './view.ts';

/** Tells the log and the metrics what is being repaired, and what is holding repairs back. */
export function reportRepairs({ scope, log, metrics }: Term, view: View): void {
  const sumOverPolicies = (name: string, help: string, of: (status: Status) => number | boolean): void => {
    const sum = (): number => [...view.policies.values()].reduce((total, { status }) => total + Number(of(status)), 0);
    metrics.gauge(scope, name, help, sum);
  };
  const has = (type: string) => (status: Status) => findCondition(status.conditions, type)?.status === 'True';

  metrics.gauge(scope, 'repairs_paused', '1 while all repairs are paused', () =>
    Number(view.brake.get()?.paused ?? false),
  );
  sumOverPolicies('repairs_active', 'Repairs under way', ({ cases }) => cases.filter(isOpen).length);
  sumOverPolicies('repair_targets_unhealthy', 'Targets that are due for repair', ({ unhealthy }) => unhealthy);
  sumOverPolicies('policies_over_budget', 'Policies with too many targets that are not healthy', ({ storm }) => storm);
  sumOverPolicies('policies_exhausted', 'Policies that have given up on a target', has('Exhausted'));
  sumOverPolicies('policies_in_doubt', 'Policies with a due target whose health cannot be confirmed', has('InDoubt'));

  const ends = metrics.counter('repairs_total', 'Repairs that have ended', ['outcome']);
  view.repairs.changes.on(scope, ({ previous, current }) => {
    if (!current) return;
    const { metadata, spec, status } = current;
    const about = {
      namespace: metadata.namespace,
      repair: metadata.name,
      policy: spec.policy,
      workload: spec.workload,
    };
    if (!previous) log.info({ ...about, attempt: spec.attempt, reason: spec.message }, 'a repair has begun');
    if (isActive(current) || (previous && !isActive(previous))) return;
    ends.inc({ outcome: status.outcome });
    log.info({ ...about, outcome: status.outcome, reason: status.message }, 'a repair has ended');
  });
}
