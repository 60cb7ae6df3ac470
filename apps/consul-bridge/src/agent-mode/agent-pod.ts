import { createHash } from 'node:crypto';
import { isSame } from '@muster/contracts/core';
import type { PodFacts } from '@muster/domain/model';
import { hostAndPort } from '@muster/platform/runtime';
import { agentCheckOf, definitionOf, type AgentCheck } from '../agents/agent-check.ts';
import type { Claimant } from '../catalog/claims.ts';
import type { Check, Service } from '../catalog/entries.ts';
import type { Listing } from '../catalog/listing.ts';
import type { Subject } from '../verdict.ts';

const LISTENER_CHECK = 'Proxy Public Listener';
const ALIAS_CHECK = 'Destination Alias';

/** What a managed pod should be on the agent of its node. */
export interface AgentPod extends Claimant, Pick<Listing, 'flaw'> {
  readonly hostIp: string;
  readonly check: AgentCheck;
}

/** It has the services that it would have in the catalog. Undefined if its host cannot be trusted. */
export function agentPodOf(
  subject: Subject,
  pod: PodFacts,
  { instances, flaw, isHandedOver }: Listing,
): AgentPod | undefined {
  const check = agentCheckOf(subject, pod);
  if (!check) return undefined;
  // An agent merges Consul's central configuration into a proxy's, so what it shows cannot be compared.
  const proxies = JSON.stringify(instances.map(({ service }) => service.Proxy));
  const digest = createHash('sha256').update(proxies).digest('hex').slice(0, 16);
  const onAgent = (service: Service): Service => {
    const meta = Object.entries(service.Meta).filter(([key]) => key !== 'synthetic-node');
    return { ...service, Meta: { ...Object.fromEntries(meta), 'muster-proxy-digest': digest } };
  };
  return {
    hostIp: check.hostIp,
    node: { Node: pod.node },
    instances: instances.map(({ service }) => ({ service: onAgent(service) })),
    check,
    flaw,
    isHandedOver,
  };
}

/** Whether the agent has the service as it should be, and a proxy with both of its checks. */
export function isRegistered(wanted: Service, held: Service | undefined, checks: readonly Check[]): boolean {
  if (!held || !isSame({ ...held, Proxy: undefined }, { ...wanted, Proxy: undefined })) return false;
  const names = checks.flatMap(({ ServiceID, Name }) => (ServiceID === wanted.ID ? Name : []));
  return !wanted.Proxy || (names.includes(LISTENER_CHECK) && names.includes(ALIAS_CHECK));
}

/** A service without a check counts as passing, so the two are registered in one call. */
export function registrationOf({ Service: Name, ...service }: Service, check: AgentCheck): object {
  const { Address, Port, Proxy } = service;
  if (!Proxy) return { ...service, Name, Checks: [{ CheckID: check.id, ...definitionOf(check) }] };
  const TCP = hostAndPort(Address, Port);
  const Checks = [
    { Name: LISTENER_CHECK, TCP, Interval: '10s', DeregisterCriticalServiceAfter: '10m' },
    { Name: ALIAS_CHECK, AliasService: Proxy.DestinationServiceID },
  ];
  return { ...service, Name, Checks };
}
