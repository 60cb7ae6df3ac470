import { kinds, type Agent, type Claim, type WorkloadGroup } from '@muster/contracts';
import { isSame } from '@muster/contracts/core';
import { Emitter } from '@muster/platform/runtime';
import type { ClaimVerdict } from './claims.ts';

/** What became of one version of a group for one claim. */
export interface Answer {
  readonly workload: string;
  /** The group's uid and generation. */
  readonly version: string;
  readonly rejection: string | undefined;
}

const versionOf = ({ metadata }: WorkloadGroup): string => `${metadata.uid}/${metadata.generation}`;

function rejectionOf(agent: Agent, claim: Claim, group: WorkloadGroup, verdict: ClaimVerdict): string | undefined {
  const isOwn = (name: string): boolean => claim.spec.checks.some((own) => own.name === name);
  const command = group.spec.checks.find(({ name, exec }) => exec !== undefined && !isOwn(name));
  const notAllowed =
    command && agent.spec.refusesRemoteExec
      ? `the check ${command.name} is a command, and the agent's file does not say allowRemoteExec: true`
      : undefined;
  return verdict.refusal ?? verdict.warning ?? notAllowed;
}

/** Which claims have taken their groups. It is not stored, since a new leader goes through every claim anyway. */
export class Uptake {
  /** Gives the key of a group. */
  readonly changes = new Emitter<string>();
  /** By the key of the group, and then by that of the agent and the name of the claim. */
  readonly #answers = new Map<string, Map<string, Answer>>();

  note(agent: Agent, claim: Claim, group: WorkloadGroup, verdict: ClaimVerdict): void {
    const key = kinds.WorkloadGroup.keyOf(group);
    const answers = this.#answers.get(key) ?? new Map<string, Answer>();
    const id = idOf(agent, claim);
    const rejection = rejectionOf(agent, claim, group, verdict);
    const answer = { workload: claim.name, version: versionOf(group), rejection };
    if (isSame(answers.get(id), answer)) return;
    this.#answers.set(key, answers.set(id, answer));
    this.changes.emit(key);
  }

  /** Drops the answers for claims that an agent no longer makes. */
  forget(before: Agent, after: Agent | undefined): void {
    const kept = new Map(after?.spec.claims.map(({ name, group }) => [name, group]));
    for (const claim of before.spec.claims) {
      if (claim.group === '' || kept.get(claim.name) === claim.group) continue;
      const key = kinds.WorkloadGroup.key(before.metadata.namespace, claim.group);
      const answers = this.#answers.get(key);
      if (!answers?.delete(idOf(before, claim))) continue;
      if (answers.size === 0) this.#answers.delete(key);
      this.changes.emit(key);
    }
  }

  /** Those for the group as it is now. */
  answersTo(group: WorkloadGroup): Answer[] {
    const version = versionOf(group);
    const answers = this.#answers.get(kinds.WorkloadGroup.keyOf(group))?.values() ?? [];
    return [...answers].filter((answer) => answer.version === version);
  }
}

const idOf = ({ metadata }: Agent, { name }: Claim): string => `${metadata.name} ${name}`;
