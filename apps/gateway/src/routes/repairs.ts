import { apiCalls, RepairBrake, type Draft, type RemediationPolicy } from '@muster/contracts';
import { messageOf, MusterError } from '@muster/contracts/core';
import { findCondition, reaches } from '@muster/domain/model';
import { call, type Bus } from '@muster/platform/nats';
import type { RepairsOverview } from '@muster/sdk/client/types';
import { z } from 'zod';
import { seenBy } from '../filters.ts';
import { route, type Route } from '../http/route.ts';
import type { HealthView } from '../views/health.ts';
import type { RepairView } from '../views/repairs.ts';

const LONGEST_REASON = 1024;

/** The conditions of a policy that mean that a workload which needs a repair may not get one. */
const BLOCKS = [
  ['RemediationAllowed', 'False'],
  ['Exhausted', 'True'],
  ['InDoubt', 'True'],
] as const;

/** The brake is shown once, not for each policy, and a fleet that is too healthy for a range is no trouble. */
const NO_BLOCKS = ['RepairsPaused', 'TooFewUnhealthy'];

function blocksOn({ metadata: { namespace, name }, status }: RemediationPolicy): RepairsOverview['blocked'] {
  return BLOCKS.flatMap(([type, when]) => {
    const condition = findCondition(status.conditions, type);
    if (condition?.status !== when || NO_BLOCKS.includes(condition.reason)) return [];
    const { reason, message, since } = condition;
    return [{ namespace, policy: name, reason, message, since }];
  });
}

export function repairRoutes(bus: Bus, health: HealthView, repairs: RepairView): Route[] {
  async function setBrake(brake: Draft<RepairBrake>): Promise<void> {
    const { position } = await call(bus, apiCalls.setBrake, RepairBrake.create(brake));
    await repairs.reachBrake(position);
  }

  async function releaseAgents(): Promise<number> {
    const { agents } = await call(bus, apiCalls.resumeSilent, {});
    await health.catchUp();
    return agents;
  }

  /** Two services have a part in it, and each does its own even if the other is down. */
  async function resume(by: string): Promise<number> {
    const [brake, agents] = await Promise.allSettled([setBrake({ paused: false, by }), releaseAgents()]);
    if (brake.status === 'fulfilled' && agents.status === 'fulfilled') return agents.value;
    const parts = [
      brake.status === 'fulfilled' ? 'the brake is off' : `the brake may still be on: ${messageOf(brake.reason)}`,
      agents.status === 'fulfilled'
        ? `no agent is held by a mass silence now (${agents.value} released)`
        : `agents may still be held by a mass silence: ${messageOf(agents.reason)}`,
    ];
    throw new MusterError('unavailable', ['repairs are not fully resumed:', ...parts].join('\n  '));
  }

  return [
    route('GET', '/v1/repairs', {
      id: 'getRepairs',
      summary: 'Active repairs, and what holds others back',
      gives: { 200: { one: 'RepairsOverview' } },
      reach: 'filtered',
      handle: ({ caller }) => ({
        body: {
          brake: repairs.brake,
          heldAgents: repairs.heldAgents().filter(({ namespace }) => reaches(caller, namespace)),
          active: repairs.active(caller),
          blocked: repairs.policies.list(seenBy(caller, {})).flatMap(({ resource }) => blocksOn(resource)),
        },
      }),
    }),
    route('POST', '/v1/repairs/pause', {
      id: 'pauseRepairs',
      summary: 'Stop all repairs',
      gives: { 200: { one: 'RepairsPaused' } },
      body: z.strictObject({ reason: z.string().max(LONGEST_REASON).default('').describe('Why, for people.') }),
      handle: async ({ caller, body: { reason } }) => {
        await setBrake({ paused: true, by: caller.name, reason });
        return { body: { brake: repairs.brake } };
      },
    }),
    route('POST', '/v1/repairs/resume', {
      id: 'resumeRepairs',
      summary: 'Let repairs go on, after a pause or a mass silence',
      gives: { 200: { one: 'RepairsResumed' } },
      body: z.strictObject({}),
      handle: async ({ caller }) => {
        const releasedAgents = await resume(caller.name);
        return { body: { brake: repairs.brake, releasedAgents } };
      },
    }),
  ];
}
