import { kinds, namesIn, type Workload, type WorkloadGroup } from '@muster/contracts';
import { agentManager, isSameService, MusterError } from '@muster/contracts/core';
import { nextVersion, titleOf } from '@muster/platform/store';
import { evaluateClaim, isAttachedTo } from './claims.ts';
import type { View } from './view.ts';

const MOST_NAMED = 3;

/** What is stored when a writer applies a Workload. */
export function admitDeclared(view: View, next: Workload, current: Workload | undefined, now: number): Workload {
  const { agent, takenFrom } = next.status;
  const wasRegistered = current?.status.managedBy === agentManager(agent);
  const status = { ...next.status, group: '', takenFrom: wasRegistered ? agent : takenFrom };
  const declared = keepReporting(view, { ...next, status }, now);
  // The service is part of a workload's subject, so under another one it is another workload.
  return current && !isSameService(current.spec.service, next.spec.service)
    ? nextVersion(declared, undefined, now)
    : declared;
}

/** Attaches the agent that it was taken from in the same write, so that its checks are never missing for a moment. */
function keepReporting({ agents, groups }: View, workload: Workload, now: number): Workload {
  const { namespace, name } = workload.metadata;
  const { takenFrom } = workload.status;
  const agent = isAttachedTo(workload, takenFrom) ? agents.get(kinds.Agent.key(namespace, takenFrom)) : undefined;
  const claim = agent?.spec.claims.find((each) => each.name === name);
  if (!agent || !claim) return workload;
  const group = groups.get(kinds.WorkloadGroup.key(namespace, claim.group));
  const verdict = evaluateClaim({ agent, claim, group, current: workload, now });
  if (verdict.refusal === undefined) return verdict.workload ?? workload;
  const title = titleOf(kinds.Workload, namespace, name);
  throw new MusterError(
    'conflict',
    `the agent ${takenFrom} could not go on reporting for ${title}: ${verdict.refusal}`,
  );
}

export function refuseWhileInUse({ workloadsByGroup }: View, group: WorkloadGroup): Promise<void> {
  const members = [...workloadsByGroup.keys(kinds.WorkloadGroup.keyOf(group))].sort();
  if (members.length === 0) return Promise.resolve();
  const more = members.length > MOST_NAMED ? ` and ${members.length - MOST_NAMED} more` : '';
  const names = members.slice(0, MOST_NAMED).map((key) => namesIn(key).name);
  const title = titleOf(kinds.WorkloadGroup, group.metadata.namespace, group.metadata.name);
  const cause = `deleting ${title} would remove its workloads (${names.join(', ')}${more})`;
  return Promise.reject(new MusterError('conflict', `${cause}; take them out of their agents' files, or use --force`));
}
