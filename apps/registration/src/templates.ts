import { Workload, WorkloadGroup, type Claim } from '@muster/contracts';
import { ISTIO_CLEANUP_AFTER, mergeChecks } from '@muster/domain/model';

const NO_GROUP = WorkloadGroup.create();
const either = (stronger: string, weaker: string): string => (stronger === '' ? weaker : stronger);

/** The workload that a claim describes, with no identity or status yet. What the agent sets wins over the group. */
export function describeWorkload(namespace: string, claim: Claim, group: WorkloadGroup = NO_GROUP): Workload {
  const { template, checks } = group.spec;
  // An Istio group may have been stored without it.
  const isIstios = group.status.source?.apiVersion.startsWith('networking.istio.io/') ?? false;
  const cleanupAfter = either(group.spec.cleanupAfter, isIstios ? ISTIO_CLEANUP_AFTER : '');
  const { spec } = claim;
  return Workload.create({
    metadata: {
      namespace,
      name: claim.name,
      labels: { ...template.labels, ...claim.labels },
      annotations: { ...template.annotations, ...claim.annotations },
    },
    spec: {
      service: either(spec.service, template.service),
      address: spec.address,
      ports: { ...template.ports, ...spec.ports },
      tags: [...new Set([...template.tags, ...spec.tags])],
      checks: mergeChecks(checks, spec.checks),
      reporting: either(spec.reporting, template.reporting),
      locality: either(spec.locality, template.locality),
      network: either(spec.network, template.network),
      weight: spec.weight ?? template.weight,
      // The account says who may register, so the group has the last word.
      serviceAccount: either(template.serviceAccount, spec.serviceAccount),
      failOpen: spec.failOpen ?? template.failOpen,
      flapHold: spec.flapHold ?? template.flapHold,
      consul: spec.consul,
      cleanupAfter: either(spec.cleanupAfter, cleanupAfter),
    },
  });
}
