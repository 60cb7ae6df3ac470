import { kinds, type Agent, type Check, type Claim, type Workload, type WorkloadGroup } from '@muster/contracts';
import { agentManager, isSame, isSameService } from '@muster/contracts/core';
import { formatProblem, validateResource } from '@muster/domain/manifests';
import { checksOf, isLaterSession, mergeChecks } from '@muster/domain/model';
import { nextVersion } from '@muster/platform/store';
import { describeWorkload } from './templates.ts';

export interface ClaimFacts {
  readonly agent: Agent;
  readonly claim: Claim;
  readonly group: WorkloadGroup | undefined;
  /** The workload of the claim's name, as it is stored. */
  readonly current: Workload | undefined;
  readonly now: number;
}

export interface ClaimVerdict {
  /** What the store should hold under the claim's name. */
  readonly workload: Workload | undefined;
  readonly refusal?: string;
  readonly warning?: string;
  readonly ignored?: boolean;
}

export const isAttachedTo = (workload: Workload | undefined, agent: string): workload is Workload =>
  workload?.status.session !== undefined && workload.status.agent === agent;

/** What is left of a workload once this agent no longer reports for it: nothing, if the agent registered it. */
export function detach(workload: Workload | undefined, agent: string): Workload | undefined {
  if (!isAttachedTo(workload, agent)) return workload;
  if (workload.status.managedBy === agentManager(agent)) return undefined;
  return { ...workload, status: { ...workload.status, agent: '', session: undefined, actions: [] } };
}

export function evaluateClaim(facts: ClaimFacts): ClaimVerdict {
  const { agent, claim, current } = facts;
  return claim.declared || current?.status.takenFrom === agent.metadata.name ? attach(facts) : register(facts);
}

/** What its agent is told. The checks that a workload keeps from its former group are in no spec and in no file. */
export const assignedSpecOf = (workload: Workload): Workload['spec'] =>
  workload.status.takenFrom === '' ? workload.spec : { ...workload.spec, checks: checksOf(workload) };

/** An agent fails a check that has no handler, and asks for an upgrade. One that it half understood might pass. */
export const withoutExpectations = (spec: Workload['spec']): Workload['spec'] => ({
  ...spec,
  checks: spec.checks.map((check) =>
    check.httpGet?.expect || check.grpc?.tls ? { ...check, httpGet: undefined, grpc: undefined } : check,
  ),
});

/** A workload that is taken over by a manifest without checks keeps those of its group, even once that is gone. */
function agentChecksOf({ claim, group }: ClaimFacts, { spec, status }: Workload): readonly Check[] {
  if (claim.group === '' || spec.checks.length > 0) return claim.spec.checks;
  return mergeChecks(group?.spec.checks ?? status.agentChecks, claim.spec.checks);
}

function attach(facts: ClaimFacts): ClaimVerdict {
  const { agent, claim, current } = facts;
  if (!current) return refuse(facts, `there is no Workload ${titleOf(agent, claim.name)}; apply it first`);
  const { managedBy, session } = current.status;
  if (managedBy.startsWith(agentManager('')) && managedBy !== agentManager(agent.metadata.name)) {
    return refuse(facts, `the workload is not a declared one: ${managedBy} registered it`);
  }
  const mismatch = checkIdentity(agent, current);
  if (mismatch !== undefined) return refuse(facts, mismatch);
  if (current.spec.reporting === 'ignored') return { workload: detach(current, agent.metadata.name), ignored: true };
  if (current.spec.probeFrom)
    return refuse(facts, "probers check it; take it out of the agent's file, or remove its probeFrom");
  if (isLaterSession(session, agent.status.session)) {
    return refuse(facts, `the agent ${current.status.agent} has claimed it since; name it in one agent's file only`);
  }
  const status = { ...current.status, ...attachment(facts), agentChecks: agentChecksOf(facts, current) };
  const workload = { ...current, status };
  const problem = problemWith({ ...workload, spec: { ...workload.spec, checks: checksOf(workload) } });
  return problem === undefined ? { workload } : refuse(facts, problem);
}

function register(facts: ClaimFacts): ClaimVerdict {
  const { agent, claim, group, current, now } = facts;
  const manager = agentManager(agent.metadata.name);
  if (claim.group !== '' && !group) {
    return refuse(facts, `there is no WorkloadGroup ${titleOf(agent, claim.group)}; apply it first`);
  }
  const isOwn = current?.status.managedBy === manager;
  // Of two agents that both take over, the later keeps it; otherwise they would take turns for ever.
  const mayTakeOver = claim.takeOver && !isLaterSession(current?.status.session, agent.status.session);
  if (current && !isOwn && !mayTakeOver) {
    const cure = 'choose another name, delete it, or in a fleet without credentials set takeOver: true';
    return refuse(facts, `the workload is managed by ${current.status.managedBy}; ${cure}`);
  }
  const described = describeWorkload(agent.metadata.namespace, claim, group);
  const mismatch = checkIdentity(agent, described);
  if (mismatch !== undefined) return refuse(facts, mismatch);

  // What is stored has been checked, and after an outage every claim comes again at once.
  const problem = isOwn && isSame(contentOf(described), contentOf(current)) ? undefined : problemWith(described);
  if (problem === undefined) {
    const status = { ...described.status, ...attachment(facts), managedBy: manager, group: claim.group };
    const predecessor = current && isSameService(current.spec.service, described.spec.service) ? current : undefined;
    return { workload: nextVersion({ ...described, status }, predecessor, now) };
  }
  if (!isOwn) return refuse(facts, problem);
  // One bad edit of a group must not take all of its workloads off the roll.
  const workload = { ...current, status: { ...current.status, ...attachment(facts) } };
  return { workload, warning: `it keeps its earlier spec, as the new one is not valid: ${problem}` };
}

const contentOf = ({ metadata: { labels, annotations }, spec }: Workload): object => ({ labels, annotations, spec });

const titleOf = (agent: Agent, name: string): string => `${agent.metadata.namespace}/${name}`;

export const refuse = ({ agent, current }: ClaimFacts, refusal: string): ClaimVerdict => ({
  workload: detach(current, agent.metadata.name),
  refusal,
});

function attachment({ agent, claim }: ClaimFacts): Pick<Workload['status'], 'agent' | 'session' | 'actions'> {
  return { agent: agent.metadata.name, session: agent.status.session, actions: claim.actions };
}

function checkIdentity(
  { spec: { serviceAccount: has } }: Agent,
  { spec: { serviceAccount: wanted } }: Workload,
): string | undefined {
  if (wanted === '' || has === '' || wanted === has) return undefined;
  return `the workload is for the service account ${wanted}, and this agent has ${has}`;
}

function problemWith(workload: Workload): string | undefined {
  const [first] = validateResource(kinds.Workload, workload);
  return first && formatProblem(first);
}
