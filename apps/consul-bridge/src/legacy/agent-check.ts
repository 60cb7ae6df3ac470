import { isIP } from 'node:net';
import type { PodFacts } from '@muster/model';
import { podNamesOf, verdictOf, type Subject, type Verdict } from '../verdict.ts';

/** The one thing that is kept for a legacy pod, whose own sidecar registers and removes its service and proxy. */
export interface AgentCheck {
  readonly hostIp: string;
  /** Changes when the host's agent is replaced. */
  readonly agent: string;
  readonly id: string;
  readonly serviceId: string;
  readonly verdict: Verdict;
}

export function agentCheckOf(subject: Subject, pod: PodFacts): AgentCheck | undefined {
  const { metadata, status } = subject.workload;
  // The token goes to this address, so it is taken only from a Kubernetes bridge.
  if (status.managedBy !== `kube/${status.source?.cluster}` || isIP(pod.hostIp) === 0) return undefined;
  const serviceId = podNamesOf(subject.workload, pod).id;
  const id = `${metadata.namespace}/${serviceId}/kubernetes-health-check`;
  return { hostIp: pod.hostIp, agent: pod.consulAgent, id, serviceId, verdict: verdictOf(subject) };
}
