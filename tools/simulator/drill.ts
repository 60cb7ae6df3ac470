import { MINUTE, SECOND } from '@muster/contracts/core';
import { DECISION_MS } from '../chaos/rules/repairs.ts';
import { waitAtMost } from '../chaos/until.ts';
import { inflict, leadersAmong } from './faults/fault.ts';
import { FAULTS, type FaultKind } from './faults/index.ts';
import type { Program } from './program.ts';
import { ACQUAINTANCE_MS, LEAVE_MS } from './rules/traffic.ts';
import { WORKER_LIMITS, type World } from './world.ts';

/** The first round of every run. It puts each promise to the test, whichever faults the seed goes on to choose. */
export async function drill(world: World): Promise<void> {
  const { fleet, scope, outputs } = world;
  const [workers, doomed, frozen] = [fleet.workloads('worker'), fleet.agents.at(-1), fleet.agents.at(-2)];
  const [subscriber] = outputs;
  if (!doomed || !frozen || !subscriber) throw new Error('the drill needs two hosts and an output');
  const dice = world.dice.named('drill');
  const strike = (kind: FaultKind, victim: Program, last: () => Promise<void>): Promise<void> =>
    inflict(kind, FAULTS[kind], { world, dice, victim, lengthMs: 0, last });

  // A service is down with its dependency, and more repairs are due than may be in flight.
  fleet.breakBeyondRepair(fleet.workloads('db'));
  await scope.sleep(DECISION_MS);
  fleet.breakBeyondRepair([...fleet.workloads('web'), ...workers.splice(0, WORKER_LIMITS.maxUnhealthy)]);
  // One more shuts the budget, and then another falls due.
  for (const workload of workers.splice(0, 2)) {
    await scope.sleep(ACQUAINTANCE_MS / 3);
    fleet.breakBeyondRepair([workload]);
  }
  await scope.sleep(ACQUAINTANCE_MS / 3);

  await strike('power-off-host', doomed.program, async () => {
    await scope.sleep(LEAVE_MS + 1);
    // New leaders must go on from the store and tell the dead host from one that hangs. A subscriber must resume.
    for (const leader of await leadersAmong(world.replicas))
      await strike('kill-service', leader, () => Promise.resolve());
    await Promise.all([
      strike('pause-agent', frozen.program, () => scope.sleep(2 * SECOND)),
      strike('cut-service', subscriber.program, () => scope.sleep(7 * SECOND)),
    ]);
    await waitAtMost(MINUTE, world, () => doomed.workloadNames.some((name) => !subscriber.states.has(name)));
  });
}
