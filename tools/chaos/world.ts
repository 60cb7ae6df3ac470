import { SECOND } from '@muster/contracts/core';
import { Archive } from './archive.ts';
import { Audience } from './audience.ts';
import { Crowd } from './crowd.ts';
import { Hosts, WEBS } from './hosts.ts';
import { Operator } from './operator.ts';
import type { Running } from './parts/part.ts';
import { Services } from './services.ts';
import type { Stage } from './stage.ts';
import type { States } from './states.ts';

/** The policy of the real hosts: one host's workloads use up its budget. */
export const HOST_LIMITS = { maxUnhealthy: 4, maxInFlight: 2 };

export interface World extends Stage {
  readonly services: Services;
  readonly crowd: Crowd;
  readonly hosts: Hosts;
  readonly operator: Operator;
  readonly audience: Audience;
  readonly archive: Archive;
  /** Those that have been started. */
  readonly parts: Running[];
}

/** Starts what every run has. */
export async function buildWorld(stage: Stage, agents: number): Promise<World> {
  const services = new Services(stage);
  await services.startEssential();
  const token = (await services.createToken('agent'))?.token;
  const [hosts, crowd] = [await Hosts.start(stage, token), await Crowd.start(stage, agents, token)];
  const policies = [
    { name: 'hosts', targets: hosts.workloads.filter((name) => !WEBS.includes(name)), ...HOST_LIMITS },
    // With no limit that could hold a repair back in a dependency's place.
    { name: 'web', targets: WEBS, maxUnhealthy: WEBS.length, maxInFlight: WEBS.length },
    { name: 'crowd', targets: crowd.guarded, maxUnhealthy: Math.ceil(agents / 5), maxInFlight: 5 },
  ];
  const operator = new Operator(stage, services.clients(3 * SECOND), policies, hosts.webhookUrl);
  const [audience, archive] = [new Audience(stage, services), new Archive(stage)];
  return { ...stage, services, crowd, hosts, operator, audience, archive, parts: [] };
}

/** Between the rounds. */
export const truthOf = ({ crowd, hosts, parts }: World): States =>
  new Map([
    ...crowd.truth(),
    ...hosts.workloads.map((name) => [name, 'healthy'] as const),
    ...parts.flatMap((part) => part.truth?.() ?? []),
  ]);
