import type { WorkloadGroup } from '@muster/contracts';
import { findCondition, withObserved, type Finding } from '@muster/domain/model';
import type { Term } from '@muster/platform/election';
import { WorkQueue } from '@muster/platform/runtime';
import type { Answer, Uptake } from './uptake.ts';
import { groupKeysOf, type View } from './view.ts';

/** A wave of registrations costs the group one write. */
const MERGE_MS = 250;
const MOST_REASONS = 3;
const LONGEST_REASON = 500;

export function keepGroupStatus(term: Term, { groups, workloads, workloadsByGroup }: View, uptake: Uptake): void {
  const queue = new WorkQueue(term, 'groups', async (key) => {
    await groups.update(
      key,
      (group) => group && withStatus(group, workloadsByGroup.keys(key).size, uptake.answersTo(group), term.clock.now()),
    );
  });
  groups.changes.on(term.scope, ({ key, current }) => {
    if (current?.status.observedGeneration !== current?.metadata.generation) queue.add(key);
  });
  workloads.changes.on(term.scope, ({ previous, current }) => {
    if (previous?.status.group === current?.status.group) return;
    for (const workload of [previous, current]) {
      for (const key of workload ? groupKeysOf(workload) : []) queue.addSoon(key, MERGE_MS);
    }
  });
  uptake.changes.on(term.scope, (key) => queue.addSoon(key, MERGE_MS));
  queue.addInSlices(groups.keys());
}

/** The commonest reasons, each with one of the workloads that it holds for. */
function describeRejections(answers: readonly Answer[]): string {
  const byReason = new Map<string, string[]>();
  for (const { workload, rejection } of answers) {
    if (rejection === undefined) continue;
    const names = byReason.get(rejection) ?? [];
    names.push(workload);
    byReason.set(rejection, names);
  }
  const reasons = [...byReason]
    .map(([reason, names]) => ({ reason, first: names.sort()[0] ?? '', more: names.length - 1 }))
    .sort((a, b) => b.more - a.more || a.first.localeCompare(b.first))
    .map(
      ({ reason, first, more }) => `${first}${more > 0 ? ` and ${more} more` : ''}: ${reason.slice(0, LONGEST_REASON)}`,
    );
  const rest = reasons.length > MOST_REASONS ? ["The other agents' logs have further reasons"] : [];
  return [...reasons.slice(0, MOST_REASONS), ...rest].join('. ');
}

/** The condition Applied, and how many have taken the group. A refused claim counts, though it has no workload. */
function evaluateUptake(
  { metadata, status }: WorkloadGroup,
  workloads: number,
  answers: readonly Answer[],
): [Finding, number] {
  const earlier = findCondition(status.conditions, 'Applied');
  const isUnderWay = answers.length < workloads;
  // A new leader has yet to go through the claims, and knows no better than the last.
  if (isUnderWay && earlier && earlier.status !== 'Unknown' && status.observedGeneration === metadata.generation) {
    return [earlier, Math.min(status.updatedWorkloads, workloads)];
  }
  const took = answers.filter(({ rejection }) => rejection === undefined).length;
  const type = 'Applied';
  const message = `${took} of ${Math.max(workloads, answers.length)} workloads took generation ${metadata.generation}`;
  if (took < answers.length) {
    return [{ type, status: 'False', reason: 'Rejected', message: `${message}. ${describeRejections(answers)}` }, took];
  }
  return [
    isUnderWay ? { type, status: 'Unknown', reason: 'Updating', message } : { type, status: 'True', message },
    took,
  ];
}

function withStatus(group: WorkloadGroup, workloads: number, answers: readonly Answer[], now: number): WorkloadGroup {
  const message = "no agent has registered a workload from it; name it in an agent's file";
  const use = workloads > 0 ? { status: 'True' } : { status: 'False', reason: 'NoWorkloads', message };
  const [applied, updatedWorkloads] = evaluateUptake(group, workloads, answers);
  const findings = [{ type: 'InUse', ...use }, ...(workloads + answers.length > 0 ? [applied] : [])];
  return withObserved(group, findings, now, { workloads, updatedWorkloads });
}
