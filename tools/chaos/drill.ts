import { MINUTE } from '@muster/contracts/core';
import { inflict, kill, killAgent, killApiServer, pickReplica, untilUnknown, type Fault } from './faults.ts';
import { DECISION_MS } from './rules/repairs.ts';
import { waitAtMost } from './until.ts';
import { HOST_LIMITS, type World } from './world.ts';

const killReplicaOf = (takes: 'service' | 'edge', service: string): Fault => ({
  takes,
  strike: async (blow) => kill(await pickReplica(blow, takes, service), blow),
});

/** The first round of every run. It puts each promise to the test, whichever faults the seed goes on to choose. */
export async function drill(world: World): Promise<void> {
  const { hosts, audience, scope, services, parts } = world;
  const [crowded, doomed, spared] = hosts.all;
  if (!crowded || !doomed || !spared) throw new Error('the drill needs three hosts');
  const dice = world.dice.named('drill');
  const briefly = { world, dice, last: () => Promise.resolve() };

  // More repairs are due than may be in flight.
  const actionsDue = hosts.actionsRun + HOST_LIMITS.maxInFlight;
  for (const workload of crowded.workloads.slice(0, HOST_LIMITS.maxInFlight + 1)) hosts.breakBeyondRepair(workload);
  await Promise.all(parts.flatMap((part) => part.drill?.() ?? []));
  await waitAtMost(MINUTE, world, () => hosts.actionsRun >= actionsDue);

  // So many kinds of fault are drawn from that a seed would seldom hit an edge.
  const killEdges = async (): Promise<void> => {
    for (const edge of services.names('edge')) {
      await inflict('kill-edge', killReplicaOf('edge', edge), briefly);
      for (const replica of services.of(edge)) await replica.whenReady();
    }
    if (parts.some(({ apiServer }) => apiServer)) await inflict('kill-apiserver', killApiServer, briefly);
  };

  const whileDead = async (): Promise<void> => {
    // A watch must resume, and new leaders must tell the dead host from the living, and go on with the incidents.
    for (const service of ['gateway', 'health-aggregation', 'incidents'])
      if (services.of(service).length > 0) await inflict('kill-service', killReplicaOf('service', service), briefly);
    await Promise.all([untilUnknown(world, doomed), killEdges()]);

    // That has shut the budget, and one more repair falls due.
    const [latecomer = ''] = spared.workloads;
    await scope.sleep(DECISION_MS);
    hosts.breakBeyondRepair(latecomer);
    await waitAtMost(MINUTE, world, () => audience.sees(latecomer, 'dead'));
    await scope.sleep(DECISION_MS);
  };
  await inflict('kill-agent', killAgent(doomed), { world, dice, last: whileDead });
}
