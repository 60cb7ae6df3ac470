import { MINUTE } from '@muster/contracts/core';
import { inflict, kill, killAgent, pickReplica, untilUnknown, type Fault, type World } from './faults.ts';
import { DECISION_MS } from './rules/repairs.ts';
import { waitAtMost } from './until.ts';

/** The policy of the real hosts: one host's workloads use up its budget. */
export const HOST_LIMITS = { maxUnhealthy: 4, maxInFlight: 2 };

const killReplicaOf = (service: string): Fault => ({
  takes: 'service',
  strike: async (blow) => kill(await pickReplica(blow, service), blow),
});

/** The first round of every run. It puts each promise to the test, whichever faults the seed goes on to choose. */
export async function drill(world: World): Promise<void> {
  const { hosts, audience, scope } = world;
  const [crowded, doomed, spared] = hosts.all;
  if (!crowded || !doomed || !spared) throw new Error('the drill needs three hosts');
  const dice = world.dice.named('drill');

  // More repairs are due than may be in flight.
  for (const workload of crowded.workloads.slice(0, HOST_LIMITS.maxInFlight + 1)) hosts.breakBeyondRepair(workload);
  await waitAtMost(MINUTE, world, () => hosts.actionsRun >= HOST_LIMITS.maxInFlight);

  const whileDead = async (): Promise<void> => {
    // A watch must resume, and a new leader must tell the dead host from the living.
    for (const service of ['gateway', 'health-aggregation'])
      await inflict('kill-service', killReplicaOf(service), { world, dice, last: () => Promise.resolve() });
    await untilUnknown(world, doomed);

    // That has shut the budget, and one more repair falls due.
    const [latecomer = ''] = spared.workloads;
    await scope.sleep(DECISION_MS);
    hosts.breakBeyondRepair(latecomer);
    await waitAtMost(MINUTE, world, () => audience.sees(latecomer, 'dead'));
    await scope.sleep(DECISION_MS);
  };
  await inflict('kill-agent', killAgent(doomed), { world, dice, last: whileDead });
}
