import type { HealthEvent, RemediationPolicy } from '@muster/contracts';
import { compareText } from '@muster/contracts/core';
import type { Item } from '@muster/domain/manifests';
import { planPolicy, type PolicyPlan, type Snapshot, type TargetPlan } from '@muster/domain/remediation';

export type PolicyItem = Pick<Extract<Item, { policy: RemediationPolicy }>, 'kind' | 'policy'>;

export type NamedTarget = TargetPlan & { readonly name: string };

/** A policy's plan, with the policy and its targets named as in the input. */
export interface Report extends PolicyPlan, PolicyItem {
  readonly namespace: string;
  readonly name: string;
  readonly targets: readonly NamedTarget[];
}

export function reportOn(
  items: readonly PolicyItem[],
  snapshot: Snapshot,
  nameOf = (event: HealthEvent): string => event.workload,
): Report[] {
  const reports = items.map(({ kind, policy }): Report => {
    const { namespace, name } = (kind === 'RemediationPolicy' ? undefined : policy.status.source) ?? policy.metadata;
    const plan = planPolicy(policy, snapshot);
    const targets = plan.targets.map((target) => ({ ...target, name: nameOf(target.event) }));
    return { ...plan, kind, policy, namespace, name, targets: targets.sort((a, b) => compareText(a.name, b.name)) };
  });
  return withOverlaps(reports.sort((a, b) => compareText(a.namespace, b.namespace) || compareText(a.name, b.name)));
}

function withOverlaps(reports: readonly Report[]): Report[] {
  const uidsOf = ({ targets }: Report): string[] =>
    targets.filter(({ standing }) => standing !== 'excluded').map(({ event }) => event.uid);
  const selectors = new Map<string, Report[]>();
  for (const report of reports) {
    for (const uid of uidsOf(report)) selectors.set(uid, [...(selectors.get(uid) ?? []), report]);
  }
  return reports.map((report) => {
    const others = new Set(uidsOf(report).flatMap((uid) => selectors.get(uid) ?? []));
    others.delete(report);
    if (others.size === 0) return report;
    const names = [...others].map(({ name }) => name).join(', ');
    const warning = `it shares targets with ${names}, and only one of them repairs a target at a time; narrow a selector`;
    return { ...report, warnings: [...report.warnings, warning] };
  });
}

/** The form that `-o json` and `-o yaml` print. */
export function summaryOf({ namespace, name, expected, currentHealthy, remediationAllowed, targets }: Report): object {
  const namesOf = (test: (target: TargetPlan) => boolean): string[] =>
    targets.filter(test).map((target) => target.name);
  return {
    namespace,
    name,
    expected,
    currentHealthy,
    remediationAllowed,
    unhealthy: namesOf(({ standing }) => standing === 'unhealthy'),
    pending: namesOf(({ standing }) => standing === 'pending'),
    remediate: namesOf(({ remediate }) => remediate),
  };
}
