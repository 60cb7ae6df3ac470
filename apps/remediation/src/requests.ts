import { apiCalls, EventFilter, kinds, requireOwnCluster, type Remediation } from '@muster/contracts';
import { kubeManager, MusterError } from '@muster/contracts/core';
import { isForPaging, keepSecrets } from '@muster/domain/model';
import { forgetAttempts, isActive, recordResult } from '@muster/domain/remediation';
import type { Term } from '@muster/platform/election';
import { serveResources } from '@muster/platform/store';
import type { View } from './view.ts';

/** Answers what others ask of remediation: writes to its kinds, and a bridge's news of a step. */
export function serveRequests(term: Term, view: View): void {
  const { now } = term.clock;
  serveResources(term, kinds.RemediationPolicy, view.policies);
  serveResources(term, kinds.Webhook, view.webhooks, {
    complete(wanted, current) {
      const { spec } = wanted;
      const events = spec.events ?? (isForPaging(spec.format) ? EventFilter.create() : undefined);
      return keepSecrets({ ...wanted, spec: { ...spec, events } }, current);
    },
    admit: ({ spec, ...next }) => ({
      ...next,
      spec,
      status: { ...next.status, signed: spec.secret !== '' && spec.format !== 'pagerduty' },
    }),
  });
  serveResources(term, kinds.Remediation, view.repairs, { isUnowned: () => true, beforeDelete: refuseWhileActive });

  term.handle(apiCalls.retryRepairs, async ({ namespace, workload }) => {
    const policies = view.policiesByNamespace
      .values(namespace)
      .filter(({ status }) => status.cases.some((own) => own.workload === workload));
    for (const policy of policies)
      await view.policies.update(
        kinds.RemediationPolicy.keyOf(policy),
        (current) => current && forgetAttempts(current, workload),
      );
    return { count: policies.length };
  });

  term.handle(apiCalls.failStep, async ({ namespace, repair, id, message }, sender) => {
    const failure = { state: 'failed', message, output: '' };
    await view.repairs.update(kinds.Remediation.key(namespace, repair), (current) => {
      if (!current) return undefined;
      requireOwnCluster(sender, `the repair ${namespace}/${repair}`, [kubeManager(current.spec.cluster)]);
      return recordResult(current, id, failure, now());
    });
    return {};
  });
}

function refuseWhileActive(repair: Remediation): Promise<void> {
  if (!isActive(repair)) return Promise.resolve();
  const cure = 'wait for it to end, or call it off by putting its workload in maintenance';
  return Promise.reject(new MusterError('conflict', `the repair ${repair.metadata.name} is under way; ${cure}`));
}
