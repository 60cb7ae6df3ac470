import { apiCalls, BRAKE_SUBJECT, kinds, repairBrake, type Remediation } from '@muster/contracts';
import { formatTime, MusterError } from '@muster/contracts/core';
import { isActive, recordResult } from '@muster/domain/remediation';
import type { Term } from '@muster/platform/election';
import { compact, nextVersion, serveResources } from '@muster/platform/store';
import { keepSecrets } from '@muster/platform/webhooks';
import type { View } from './view.ts';

/** Answers what others ask of remediation: writes to its kinds, the brake, and a bridge's news of a step. */
export function serveRequests(term: Term, view: View): void {
  const { now } = term.clock;
  serveResources(term, kinds.RemediationPolicy, view.policies);
  serveResources(term, kinds.Webhook, view.webhooks, {
    admit(next, current) {
      const spec = keepSecrets(next.spec, current?.spec);
      return nextVersion({ ...next, spec, status: { ...next.status, signed: spec.secret !== '' } }, current, now());
    },
  });
  serveResources(term, kinds.Remediation, view.repairs, { isUnowned: () => true, beforeDelete: refuseWhileActive });

  term.handle(apiCalls.setBrake, async ({ paused, by, reason }) => {
    const before = view.brake.get(BRAKE_SUBJECT);
    const brake = await view.brake.update(BRAKE_SUBJECT, (current) =>
      current?.paused === paused
        ? { ...current, reason: reason || current.reason }
        : { paused, by, reason, since: formatTime(now()) },
    );
    const isChange = paused !== (before?.paused ?? false);
    if (isChange) term.log.warn({ by, reason }, paused ? 'all repairs are paused' : 'repairs are resumed');
    const position = view.brake.sequenceOf(BRAKE_SUBJECT);
    return { outcome: isChange ? 'configured' : 'unchanged', resource: repairBrake.codec.encode(brake), position };
  });
  compact(term, view.brake);

  term.handle(apiCalls.failStep, async ({ namespace, repair, id, message }) => {
    const failure = { state: 'failed', message, output: '' };
    await view.repairs.update(
      kinds.Remediation.key(namespace, repair),
      (current) => current && recordResult(current, id, failure, now()),
    );
    return {};
  });
}

function refuseWhileActive(repair: Remediation): Promise<void> {
  if (!isActive(repair)) return Promise.resolve();
  const cure = 'wait for it to end, or call it off by putting its workload in maintenance';
  return Promise.reject(new MusterError('conflict', `the repair ${repair.metadata.name} is under way; ${cure}`));
}
