import { isSame } from '@muster/contracts/core';
import { targetOf } from '@muster/domain/remediation';
import type { Term } from '@muster/platform/election';
import { nameIn, ownerReferenceTo } from '@muster/platform/kube';
import type { Bridge } from '../adapter.ts';
import { Reconciler } from '../reconciler.ts';
import type { MachineChecks } from '../repairs/machine-checks.ts';
import { StatusWriter } from '../repairs/status-writer.ts';
import type { Targets } from '../repairs/targets.ts';
import type { MachineSource, Management } from './machine-source.ts';
import { allowedMark, conditionOf, EXTERNAL, patchOf, type Mark } from './marks.ts';
import {
  CLUSTER_NAME,
  clusterKeyOfCheck,
  clusterKeyOfMachine,
  type Cluster,
  type Counts,
  type Machine,
  type MachineHealthCheck,
} from './types.ts';

const MERGE_MS = 100;

/** The check's old-style condition for each reason that a Machine's request was not made. */
const FAILURES = {
  RemediationTemplateNotFound: 'ExternalRemediationTemplateAvailable',
  RemediationRequestCreationFailed: 'ExternalRemediationRequestAvailable',
};

interface StatusParts {
  readonly management: Management;
  readonly checks: MachineChecks<MachineHealthCheck>;
  readonly targets: Targets<Machine>;
  readonly targetSource: MachineSource;
}

function failureMarks(machines: readonly Machine[]): Mark[] {
  const conditions = machines.map((machine) => conditionOf(machine, EXTERNAL));
  return Object.entries(FAILURES).flatMap(([reason, type]) => {
    const found = conditions.find((condition) => condition?.reason === reason);
    return found ? { type, status: 'False' as const, reason, message: found.message, style: 'old' as const } : [];
  });
}

/** Keeps the status and events of each managed check in step with its policy. */
export function reportOnChecks(
  term: Term,
  bridge: Bridge,
  { management, checks, targets, targetSource }: StatusParts,
): void {
  const { clusters, machines, checksByCluster } = management;
  const { recorder } = bridge;
  const writer = new StatusWriter(checks.source);

  async function adopt({ metadata }: MachineHealthCheck, cluster: Cluster): Promise<void> {
    const { labels, ownerReferences = [], resourceVersion } = metadata;
    const { name, uid } = cluster.metadata;
    if (labels?.[CLUSTER_NAME] === name && ownerReferences.some((owner) => owner.uid === uid)) return;
    const others = ownerReferences.filter((owner) => owner.kind !== cluster.kind || owner.name !== name);
    await bridge.api.patch(checks.source, metadata, {
      metadata: {
        resourceVersion,
        labels: { [CLUSTER_NAME]: name },
        ownerReferences: [...others, ownerReferenceTo(cluster)],
      },
    });
  }

  function writeStatus(check: MachineHealthCheck, cluster: Cluster, counts: Counts, set: Mark[]): Promise<boolean> {
    const drop = ({ type }: { type: string }): boolean => Object.values(FAILURES).includes(type);
    return writer.write(check, (current) => {
      const conditions = patchOf(current, { set, drop }, term.clock.now(), cluster);
      const { status = {} } = current;
      return conditions || !isSame<Counts>({ ...status, ...counts }, status) ? { ...counts, ...conditions } : undefined;
    });
  }

  async function reconcile(key: string): Promise<void> {
    const check = checks.source.get(key);
    if (!check) return;
    const clusterKey = clusterKeyOfCheck(check);
    const cluster = clusters.get(clusterKey);
    const problem = targetSource.problemOf(clusterKey);
    if (!cluster) {
      const message = `there is no Cluster ${clusterKey}, so nothing is repaired; create it, or correct clusterName`;
      return recorder.warn(check, { reason: 'ClusterNotFound', message });
    }
    if (problem !== undefined && targetSource.isStale(clusterKey))
      recorder.warn(check, { reason: 'ClusterUnreachable', message: `no Machine is judged: ${problem}` });

    const policy = checks.policyOf(check);
    // The condition Paused is left to Cluster API, which keeps it on a check that it no longer runs.
    if (!policy || checks.refusal(policy) !== undefined) return;
    await adopt(check, cluster);
    if (problem !== undefined || policy.status.observedGeneration !== policy.metadata.generation) return;

    const keys = targets.selectedBy(policy).filter((each) => {
      const event = targets.eventOf(each);
      return event && !targetOf(event).excluded;
    });
    const counts = {
      expectedMachines: policy.status.expected,
      currentHealthy: policy.status.currentHealthy,
      remediationsAllowed: policy.status.remediationsAllowed,
      observedGeneration: check.metadata.generation,
      targets: keys.map((each) => nameIn(each).name).sort(),
    };
    const failures = failureMarks(keys.flatMap((each) => machines.get(each) ?? []));
    await writeStatus(check, cluster, counts, [allowedMark(policy), ...failures]);
    checks.warnOfRestrictions(check, policy);
  }

  const queue = new Reconciler(term, 'status-machinehealthchecks', [checks.source, clusters, machines], reconcile);
  const review = (clusterKey: string): void => {
    for (const key of checksByCluster.keys(clusterKey)) queue.addSoon(key, MERGE_MS);
  };
  checks.imports.changes.on(term.scope, (key) => queue.addSoon(key, MERGE_MS));
  targetSource.reachChanges.on(term.scope, review);
  targets.changes.on(term.scope, (key) => {
    const machine = machines.get(key);
    if (machine) review(clusterKeyOfMachine(machine));
  });
  machines.changes.on(term.scope, ({ previous }) => previous && review(clusterKeyOfMachine(previous)));
}
