// What can befall a host, and what that means to its workloads.
import { waitAtMost } from '../../chaos/until.ts';
import type { Agent } from '../agent.ts';
import type { Blow, Fault } from './fault.ts';
import { cutWhile, powerOff } from './processes.ts';

type Strike = Fault['strike'];

const agentOf = ({ world, victim }: Blow): Agent | undefined =>
  world.fleet.agents.find(({ program }) => program === victim);

const downFor =
  (cause: 'unreachable' | 'isolated', strike: Strike): Strike =>
  async (blow) => {
    const workloads = agentOf(blow)?.workloadNames ?? [];
    blow.world.note({ type: 'down', cause, workloads });
    await strike(blow);
    blow.world.note({ type: 'up', cause, workloads });
  };

export const outOfReach = (strike: Strike): Strike => downFor('unreachable', strike);

const isolated = (strike: Strike): Strike => outOfReach(downFor('isolated', strike));

export const powerOffHost = isolated(powerOff);

/** Only its answer over NATS shows that it lives. Once another fault takes that away too, it cannot be told from a dead one. */
export async function cutFromPeers(blow: Blow): Promise<void> {
  const { world, victim, lengthMs } = blow;
  const server = world.nats.program;
  const cut = cutWhile(blow, (from, to) => [from, to].includes(victim.machine) && ![from, to].includes(server.machine));
  const isUnheard = (): boolean => world.struck.has(server) || agentOf(blow)?.isConnected !== true;
  await waitAtMost(lengthMs, world, isUnheard);
  await (isUnheard() ? isolated(() => cut)(blow) : cut);
}
