import { isSame } from '@muster/contracts/core';
import type { Term } from '@muster/platform/election';
import { allowedMark, patchOf } from '../cluster-api/marks.ts';
import { Reconciler } from '../reconciler.ts';
import { isIncumbents, type MachineChecks } from '../repairs/machine-checks.ts';
import { StatusWriter } from '../repairs/status-writer.ts';
import type { Counts, MachineHealthCheck } from './types.ts';

const MERGE_MS = 100;

/** Keeps the status and events of each managed check in step with its policy. */
export function reportOnChecks(term: Term, checks: MachineChecks<MachineHealthCheck>): void {
  const writer = new StatusWriter(checks.source);

  async function reconcile(key: string): Promise<void> {
    const check = checks.source.get(key);
    const policy = check && checks.policyOf(check);
    if (!check || !policy || checks.refusal(policy) !== undefined) return;
    if (policy.status.observedGeneration !== policy.metadata.generation) return;

    const { expected: expectedMachines, currentHealthy, remediationsAllowed } = policy.status;
    const counts = { expectedMachines, currentHealthy, remediationsAllowed };
    await writer.write(check, (current) => {
      const conditions = patchOf(current, { set: [allowedMark(policy)] }, term.clock.now());
      const { status = {} } = current;
      return conditions || !isSame<Counts>({ ...status, ...counts }, status) ? { ...counts, ...conditions } : undefined;
    });
    checks.warnOfRestrictions(check, policy);
  }

  const queue = new Reconciler(term, 'status-openshift-checks', [checks.source], reconcile);
  checks.imports.changes.on(term.scope, (key) => queue.addSoon(key, MERGE_MS));
}

/** OpenShift's controller leaves no verdict on a Machine, so only the counts of its checks can be compared. */
export const countDiffering = (checks: MachineChecks<MachineHealthCheck>): number =>
  [...checks.source.values()].filter((check) => {
    const [theirs, ours] = [check.status, checks.policyOf(check)?.status];
    if (!isIncumbents(check) || theirs?.expectedMachines === undefined || !ours) return false;
    return theirs.expectedMachines !== ours.expected || theirs.currentHealthy !== ours.currentHealthy;
  }).length;
