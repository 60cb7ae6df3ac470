import type { HealthEvent, RemediationPolicy } from '@muster/contracts';
import { compareText } from '@muster/contracts/core';
import type { Item } from '@muster/domain/manifests';
import { Overlaps, plannerFor, type PolicyPlan, type Snapshot, type TargetPlan } from '@muster/domain/remediation';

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
  const planOf = plannerFor(snapshot);
  const reports = items.map(({ kind, policy }): Report => {
    const { namespace, name } = (kind === 'RemediationPolicy' ? undefined : policy.status.source) ?? policy.metadata;
    const plan = planOf(policy);
    const targets = plan.targets.map((target) => ({ ...target, name: nameOf(target.event) }));
    return { ...plan, kind, policy, namespace, name, targets: targets.sort((a, b) => compareText(a.name, b.name)) };
  });
  return withOverlaps(reports.sort((a, b) => compareText(a.namespace, b.namespace) || compareText(a.name, b.name)));
}

function withOverlaps(reports: readonly Report[]): Report[] {
  const overlaps = new Overlaps();
  for (const [position, { targets }] of reports.entries()) {
    const uids = targets.filter(({ standing }) => standing !== 'excluded').map(({ event }) => event.uid);
    overlaps.update(uids, (positions) => [...positions, String(position)]);
  }
  return reports.map((report, position) => {
    const others = overlaps.othersOf(String(position)).flatMap((other) => reports[Number(other)]?.name ?? []);
    if (others.length === 0) return report;
    const names = others.sort(compareText).join(', ');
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
