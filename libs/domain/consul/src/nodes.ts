import type { Agent, HealthEvent } from '@muster/contracts';
import { SECOND, type Texts } from '@muster/contracts/core';

export interface NodeFacts {
  readonly name: string;
  readonly uid: string;
  readonly address: string;
  /** region/zone */
  readonly zone: string;
  readonly hasAgent: boolean;
  readonly created: string;
}

export type Indexes = Readonly<{ CreateIndex: number; ModifyIndex: number }>;

export interface Node extends Indexes {
  readonly ID: string;
  readonly Node: string;
  readonly Address: string;
  readonly Datacenter: string;
  readonly TaggedAddresses: Texts;
  readonly Meta: Texts;
}

/** These are times, so that they are alike on every replica and change no answer by themselves. */
export function indexesOf(created: string, modified = created): Indexes {
  const seconds = (time: string): number => Math.floor(Date.parse(time) / SECOND) || 1;
  return { CreateIndex: seconds(created), ModifyIndex: seconds(modified) };
}

export const nodeNameOf = ({ agent, workload }: HealthEvent): string => agent || workload;

export const nodeOfAgent = ({ metadata: { name, uid, creationTimestamp }, status }: Agent): NodeFacts => ({
  name,
  uid,
  address: status.peerAddress.replace(/^\[|\]?:\d+$/g, ''),
  zone: status.zone,
  hasAgent: true,
  created: creationTimestamp,
});

/** The instance stands in for what its agent has not said. */
export function nodeOfInstance(instance: HealthEvent, agent: NodeFacts | undefined): NodeFacts {
  if (agent) return agent.address === '' ? { ...agent, address: instance.address } : agent;
  const { uid, address, locality: zone, created } = instance;
  return { name: nodeNameOf(instance), uid, address, zone, hasAgent: instance.agent !== '', created };
}

export const familyOf = (address: string): string => (address.includes(':') ? 'ipv6' : 'ipv4');

export function describeNode(
  { name, uid, address, zone: place, hasAgent, created }: NodeFacts,
  datacenter: string,
): Node {
  const [region, zone] = place.split('/');
  const family = familyOf(address);
  return {
    ID: uid,
    Node: name,
    Address: address,
    Datacenter: datacenter,
    TaggedAddresses: { lan: address, [`lan_${family}`]: address, wan: address, [`wan_${family}`]: address },
    Meta: {
      'consul-network-segment': '',
      ...(!hasAgent && { 'external-node': 'true' }),
      ...(region && { region }),
      ...(zone && { zone }),
    },
    ...indexesOf(created),
  };
}
