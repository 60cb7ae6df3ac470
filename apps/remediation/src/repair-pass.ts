import { healthSubject, kinds, type HealthEvent, type Remediation } from '@muster/contracts';
import { SECOND } from '@muster/contracts/core';
import { advance, recordResult, type Move } from '@muster/domain/remediation';
import type { Confirmations } from './confirmations.ts';
import { UNCONFIRMED_MS } from './policy-pass.ts';
import type { Ports } from './ports.ts';
import type { TargetSets } from './target-sets.ts';

const POLL_AGAIN_MS = 50;
const NOT_ASKED = 'waiting for its health to be confirmed';

export const policyKeyOf = ({ metadata, spec }: Remediation): string =>
  kinds.RemediationPolicy.key(metadata.namespace, spec.policy);

const isStepping = (before: Remediation, { repair, act }: Move): boolean =>
  act === 'send' || repair.status.steps.length > before.status.steps.length;

/** Takes one repair a move further: decide, have the facts confirmed, store, and only then act. */
export class RepairPass {
  constructor(
    private readonly ports: Ports,
    private readonly targetSets: TargetSets,
    private readonly confirmations: Confirmations,
  ) {}

  /** Returns when to run again. */
  async run(key: string): Promise<number> {
    const { policies, repairs } = this.ports;
    const found = repairs.get(key);
    if (!found) return Infinity;
    const draft = this.#advance(found, undefined);
    // The record may be newer than this view of its policy.
    if (draft.repair.status.outcome === 'cancelled' && draft.repair !== found)
      await policies.refresh(policyKeyOf(found));
    const event = this.#eventOf(found);
    const blockingReason =
      event && isStepping(found, draft) ? await this.confirmations.confirmForStep(event) : NOT_ASKED;

    let move: Move | undefined;
    await repairs.update(key, (current) => {
      move = current && this.ports.isLeading() ? this.#advance(current, blockingReason) : undefined;
      return move?.repair ?? current;
    });
    if (!move || !this.ports.isLeading()) return this.ports.now() + UNCONFIRMED_MS;
    const wakeAt = move.wakeAt ?? Infinity;
    if (move.act) return Math.min(wakeAt, await this.#act(key, move));
    return isStepping(move.repair, this.#advance(move.repair, undefined)) ? this.ports.now() + UNCONFIRMED_MS : wakeAt;
  }

  async #act(key: string, { repair, act }: Move): Promise<number> {
    const { executor, repairs } = this.ports;
    const event = this.#eventOf(repair);
    if (act === 'retire') {
      if (event) await executor.retire(event);
      return Infinity;
    }
    const result = act === 'poll' ? await executor.poll(repair) : event && (await executor.send(repair, event));
    if (!result) return Infinity;
    const id = repair.status.steps.at(-1)?.id ?? '';
    await repairs.update(key, (current) => current && recordResult(current, id, result, this.ports.now()));
    return this.ports.now() + (result.state === 'retry' ? SECOND : POLL_AGAIN_MS);
  }

  #advance(repair: Remediation, blockingReason: string | undefined): Move {
    const { ports } = this;
    const policy = ports.policies.get(policyKeyOf(repair));
    const facts = this.targetSets.factsOf(policy);
    // Its targets are still being read.
    if (policy && !facts) return { repair, wakeAt: ports.now() + UNCONFIRMED_MS };
    return advance(repair, { facts, event: this.#eventOf(repair), blockingReason, now: ports.now() });
  }

  #eventOf({ metadata, spec }: Remediation): HealthEvent | undefined {
    const event = this.ports.event(healthSubject(metadata.namespace, spec.service, spec.workload));
    return event?.uid === spec.workloadUid ? event : undefined;
  }
}
