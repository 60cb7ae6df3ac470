import { Claim } from '@muster/contracts';
import { Bus } from '@muster/platform/nats';
import { Host } from '@muster/platform/runtime';
import type { TcpProxy } from '@muster/testing/lab';
import { SCRIPTED_CHECK, ScriptedChecks } from '../scripted-checks.ts';
import { noteAcknowledgements } from './acknowledgements.ts';
import type { Dice } from './dice.ts';
import { FLEET_NAMESPACE } from './history.ts';
import { startProxies, type Stage } from './program.ts';

const RACKS = 10;
const WORKLOADS_PER_AGENT = 2;

/** Agents that share their way to NATS. */
export interface Rack {
  readonly name: string;
  readonly proxies: readonly TcpProxy[];
  readonly workloads: string[];
}

/**
 * Many agents in this process, each with the real protocol on a connection of its own. A policy selects the first
 * workload of each; the second is cleaned up if the agent is lost.
 */
export class Crowd {
  readonly racks: Rack[] = [];
  readonly guarded: string[] = [];
  readonly #checks = new ScriptedChecks();
  readonly #dice: Dice;

  private constructor(stage: Stage) {
    this.#dice = stage.dice.named('crowd');
  }

  static async start(stage: Stage, agents: number): Promise<Crowd> {
    const crowd = new Crowd(stage);
    const host = new Host('silent');
    stage.scope.defer(() => host.scope.end());
    const context = host.context('crowd');
    for (let index = 0; index < Math.min(RACKS, agents); index++) {
      const { proxies, natsUrl: url } = await startProxies(stage);
      const rack = { name: `rack-${index}`, proxies, workloads: [] };
      crowd.racks.push(rack);
      for (let agent = index; agent < agents; agent += RACKS) {
        const bus = new Bus(context, { url, identity: { namespace: FLEET_NAMESPACE, name: `vm-${agent}` } });
        noteAcknowledgements(bus, stage.note).catch(stage.abort);
        crowd.#join(bus, rack);
      }
    }
    return crowd;
  }

  /** Turns one workload's check from passing to failing, or back. */
  change(): void {
    this.#checks.flip(this.#dice.pick(this.#checks.workloads));
  }

  /** Each workload's true state. */
  truth(): [string, string][] {
    return this.#checks.workloads.map((name) => [name, this.#checks.stateOf(name)]);
  }

  #join(bus: Bus, rack: Rack): void {
    const claims = Array.from({ length: WORKLOADS_PER_AGENT }, (_, index) =>
      Claim.create({
        name: `${bus.identity.name}-${index}`,
        labels: { policy: index === 0 ? 'crowd' : 'none' },
        spec: { service: rack.name, address: '198.51.100.1', checks: [SCRIPTED_CHECK], cleanupAfter: '5s' },
      }),
    );
    this.#checks.addAgent(bus, claims);
    for (const { name, labels } of claims) {
      rack.workloads.push(name);
      if (labels.policy === 'crowd') this.guarded.push(name);
    }
  }
}
