import { isIP } from 'node:net';
import type { Workload } from '@muster/contracts';
import type { PodFacts } from '@muster/domain/model';
import type { ConsulClient } from '../consul/client.ts';
import { CHECK_NOTES, podNamesOf, verdictOf, type Subject, type Verdict } from '../verdict.ts';

/** A pod's readiness, as a check of its service on the agent of its node. */
export interface AgentCheck {
  readonly hostIp: string;
  /** Changes when the host's agent is replaced. */
  readonly agent: string;
  readonly id: string;
  readonly serviceId: string;
  readonly verdict: Verdict;
}

export const isFromKubernetes = ({ status }: Workload): boolean =>
  status.managedBy === `kube/${status.source?.cluster}`;

export function agentCheckOf(subject: Subject, pod: PodFacts): AgentCheck | undefined {
  const { metadata } = subject.workload;
  // The token goes to this address, so it is taken only from a Kubernetes bridge.
  if (!isFromKubernetes(subject.workload) || isIP(pod.hostIp) === 0) return undefined;
  const serviceId = podNamesOf(subject.workload, pod).id;
  const id = `${metadata.namespace}/${serviceId}/kubernetes-health-check`;
  return { hostIp: pod.hostIp, agent: pod.consulAgent, id, serviceId, verdict: verdictOf(subject) };
}

export const definitionOf = ({ verdict }: AgentCheck): object => ({
  Name: 'Kubernetes Health Check',
  Notes: CHECK_NOTES,
  TTL: '100000h',
  Status: verdict.Status,
  SuccessBeforePassing: 1,
  FailuresBeforeCritical: 1,
});

export const updateCheck = (client: ConsulClient, { id, verdict }: AgentCheck): Promise<void> =>
  client.put(`agent/check/update/${encodeURIComponent(id)}`, verdict);

/** The agent refuses it unless it has the service. */
export async function keepCheck(client: ConsulClient, check: AgentCheck, present: Verdict | undefined): Promise<void> {
  const { id, serviceId, verdict } = check;
  if (!present) await client.put('agent/check/register', { ID: id, ServiceID: serviceId, ...definitionOf(check) });
  // Registering cannot set the output.
  if (present?.Status !== verdict.Status || present.Output === '') await updateCheck(client, check);
}
