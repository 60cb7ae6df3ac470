import type { HealthEvent, Workload } from '@muster/contracts';
import { consulValue, findCondition, POD_CHECK, type PodFacts } from '@muster/domain/model';

/** All that a workload's place in Consul is made from. */
export interface Subject {
  readonly workload: Workload;
  readonly event: HealthEvent;
  readonly pod: PodFacts | undefined;
  /** It is silent, and gets traffic only because no instance of its service is routable. */
  readonly failsOpen: boolean;
}

/** A check's result, as Consul spells it. */
export interface Verdict {
  readonly Status: string;
  readonly Output: string;
}

export const CHECK_NOTES = "Set by Muster's consul-bridge. It keeps its last status while no bridge runs.";

export function verdictOf({ event, pod, failsOpen }: Subject): Verdict {
  const { namespace, state, reason, routable, weight, conditions } = event;
  const critical = (Output: string): Verdict => ({ Status: 'critical', Output });
  if (pod?.isTerminating) return critical(`Pod "${namespace}/${pod.name}" is terminating`);
  if (pod && findCondition(conditions, `check/${POD_CHECK}`)?.status === 'False') {
    return critical(`Pod "${namespace}/${pod.name}" is not ready`);
  }
  const finding = `It is ${state}${reason === '' ? '' : `: ${reason}`}`;
  if (failsOpen) return { Status: 'warning', Output: `${finding}. It gets traffic because no instance is routable.` };
  if (!routable) return critical(finding);
  if (weight === 0) return critical('Its weight is 0');
  if (state === 'degraded') return { Status: 'warning', Output: finding };
  return { Status: 'passing', Output: pod ? 'Kubernetes health checks passing' : finding };
}

/** The name of its service in Consul. */
export function serviceNameOf({ workload, pod }: Pick<Subject, 'workload' | 'pod'>): string {
  const annotated = consulValue(workload.metadata.annotations, 'connect-service');
  // Each of several names has a Kubernetes Service of that name.
  return annotated === '' || annotated.includes(',') ? (pod ?? workload.spec).service : annotated;
}

/** A pod's service and instance, named as consul-k8s names them, which is how a legacy pod has registered itself. */
export function podNamesOf(workload: Workload, pod: PodFacts): { service: string; id: string } {
  const service = serviceNameOf({ workload, pod });
  return { service, id: `${pod.name}-${service}` };
}
