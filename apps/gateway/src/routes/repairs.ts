import { apiCalls, kinds, RepairBrake, type Draft, type RemediationPolicy } from '@muster/contracts';
import { findCondition, reaches, type Caller } from '@muster/domain/model';
import { call, type Bus } from '@muster/platform/nats';
import type { ReleasePlan, RepairsOverview } from '@muster/sdk/client/types';
import * as z from 'zod';
import { explainRelease } from '../explain/release.ts';
import { seenBy } from '../filters.ts';
import { route, type Route } from '../http/route.ts';
import type { HealthView } from '../views/health.ts';
import type { RepairView } from '../views/repairs.ts';
import type { WorkloadView } from '../views/workloads.ts';

const LONGEST_REASON = 1024;

/** The conditions of a policy that mean that a workload which needs a repair may not get one. */
const BLOCKS = [
  ['RemediationAllowed', 'False'],
  ['Exhausted', 'True'],
  ['InDoubt', 'True'],
] as const;

/** The brake is shown once, not for each policy, and a fleet that is too healthy for a range is no trouble. */
const NO_BLOCKS = ['RepairsPaused', 'TooFewUnhealthy'];

function blocksOn({ metadata: { namespace, name }, spec, status }: RemediationPolicy): RepairsOverview['blocked'] {
  return BLOCKS.flatMap(([type, when]) => {
    const condition = findCondition(status.conditions, type);
    if (condition?.status !== when || NO_BLOCKS.includes(condition.reason)) return [];
    const { reason, message, since } = condition;
    return [{ namespace, policy: name, dryRun: spec.dryRun, reason, message, since }];
  });
}

export function repairRoutes(bus: Bus, health: HealthView, workloads: WorkloadView, repairs: RepairView): Route[] {
  async function setBrake(brake: Draft<RepairBrake>): Promise<void> {
    const { position } = await call(bus, apiCalls.setBrake, RepairBrake.create(brake));
    await repairs.reachBrake(position);
  }

  const releaseFor = (caller: Caller): ReleasePlan => ({
    agents: repairs.heldAgents().filter(({ namespace }) => reaches(caller, namespace)),
    effects: explainRelease({
      held: repairs.held().filter(({ namespace }) => reaches(caller, namespace)),
      workloadOf: ({ namespace, workload }) => workloads.table.get(kinds.Workload.key(namespace, workload)),
      policiesOf: (event) => repairs.policiesOf(event),
      repairsOf: ({ namespace, workload }) => repairs.of(namespace, workload),
      brake: repairs.brake,
      now: bus.context.clock.now(),
    }),
  });

  return [
    route('GET', '/v1/repairs', {
      id: 'getRepairs',
      mayBeStale: true,
      summary: 'Active repairs, and what holds others back',
      gives: { 200: { one: 'RepairsOverview' } },
      reach: 'filtered',
      handle: ({ caller }) => ({
        body: {
          brake: repairs.brake,
          heldAgents: repairs.heldAgents().filter(({ namespace }) => reaches(caller, namespace)),
          active: repairs.active(caller),
          blocked: repairs.policies
            .list(seenBy(caller, {}))
            .now()
            .flatMap(({ resource }) => blocksOn(resource)),
        },
      }),
    }),
    route('POST', '/v1/repairs/pause', {
      id: 'pauseRepairs',
      summary: 'Stop all repairs',
      gives: { 200: { one: 'RepairsPaused' } },
      body: z.strictObject({ reason: z.string().max(LONGEST_REASON).default('').describe('Why, for people.') }),
      handle: async ({ caller, body: { reason }, note }) => {
        note(`paused repairs${reason && `: ${reason}`}`);
        await setBrake({ paused: true, by: caller.name, byDescription: caller.description, reason });
        return { body: { brake: repairs.brake } };
      },
    }),
    route('POST', '/v1/repairs/resume', {
      id: 'resumeRepairs',
      summary: 'Let repairs go on after a pause',
      gives: { 200: { one: 'RepairsResumed' } },
      body: z.strictObject({}),
      handle: async ({ caller, note }) => {
        note('resumed repairs');
        await setBrake({ paused: false, by: caller.name });
        return { body: { brake: repairs.brake } };
      },
    }),
    route('POST', '/v1/namespaces/{namespace}/workloads/{name}/retry-repairs', {
      id: 'retryRepairs',
      summary: 'Clear the attempts that policies have made on a workload. The count is of the policies',
      gives: { 200: { one: 'Tally' } },
      body: z.strictObject({}),
      handle: async ({ path: { namespace, name } }) => {
        workloads.get(namespace, name);
        return { body: await call(bus, apiCalls.retryRepairs, { namespace, workload: name }) };
      },
    }),
    route('GET', '/v1/repairs/release', {
      id: 'planRelease',
      summary: 'What releasing the agents that fell silent together would set off',
      gives: { 200: { one: 'ReleasePlan' } },
      reach: 'filtered',
      handle: ({ caller }) => ({ body: releaseFor(caller) }),
    }),
    route('POST', '/v1/repairs/release', {
      id: 'releaseAgents',
      summary: 'Take the agents that fell silent together for lost',
      gives: { 200: { one: 'ReleasePlan' } },
      body: z.strictObject({}),
      handle: async ({ caller }) => {
        await health.catchUp();
        const body = releaseFor(caller);
        await call(bus, apiCalls.resumeSilent, {});
        await health.catchUp();
        return { body };
      },
    }),
  ];
}
