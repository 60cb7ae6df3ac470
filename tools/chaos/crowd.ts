import { join } from 'node:path';
import { withSecret } from '@muster/agent/session';
import { Claim } from '@muster/contracts';
import { Bus, type BusOptions } from '@muster/platform/nats';
import type { TcpProxy } from '@muster/testing/lab';
import { SCRIPTED_CHECK, ScriptedChecks } from '../scripted-checks.ts';
import { noteAcknowledgements } from './acknowledgements.ts';
import type { Dice } from './dice.ts';
import { FLEET_NAMESPACE } from './history.ts';
import { startProxies } from './program.ts';
import { serve } from './serve.ts';
import type { Stage } from './stage.ts';

const RACKS = 10;
const WORKLOADS_PER_AGENT = 2;
/** Its workloads answer HTTP with their addresses. The others' addresses are never dialled. */
export const SERVING_RACK = 'rack-0';

/** How an agent in this process gets on to the bus. */
export function busOptionsOf({ secrets, folder }: Stage, name: string, url: string, token?: string): BusOptions {
  return withSecret(
    { url, identity: { namespace: FLEET_NAMESPACE, name }, token, ca: secrets?.ca },
    join(folder, name),
  );
}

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

  private constructor(private readonly stage: Stage) {
    this.#dice = stage.dice.named('crowd');
  }

  static async start(stage: Stage, agents: number, token?: string): Promise<Crowd> {
    const crowd = new Crowd(stage);
    for (let index = 0; index < Math.min(RACKS, agents); index++) {
      const { proxies, natsUrl: url } = await startProxies(stage);
      const rack = { name: `rack-${index}`, proxies, workloads: [] };
      crowd.racks.push(rack);
      for (let agent = index; agent < agents; agent += RACKS) {
        await crowd.#join(agent, rack, busOptionsOf(stage, `vm-${agent}`, url, token));
      }
    }
    return crowd;
  }

  /** Each rack is one. */
  get services(): string[] {
    return this.racks.map(({ name }) => name);
  }

  /** Turns one workload's check from passing to failing, or back. The first stays well, for the router to route to. */
  change(): void {
    this.#checks.flip(this.#dice.pick(this.#checks.workloads.slice(1)));
  }

  /** Each workload's true state. */
  truth(): [string, string][] {
    return this.#checks.workloads.map((name) => [name, this.#checks.stateOf(name)]);
  }

  async #join(agent: number, rack: Rack, options: BusOptions): Promise<void> {
    const { stage } = this;
    const claimOf = async (index: number): Promise<Claim> => {
      const [isServing, number] = [rack.name === SERVING_RACK, agent * WORKLOADS_PER_AGENT + index + 1];
      const address = `${isServing ? '127.1' : '198.18'}.${number >> 8}.${number & 255}`;
      const http = isServing ? await serve(stage, (_, response) => response.end(address), address) : 80;
      return Claim.create({
        name: `${options.identity.name}-${index}`,
        labels: { policy: index === 0 ? 'crowd' : 'none' },
        spec: { service: rack.name, address, ports: { http }, checks: [SCRIPTED_CHECK], cleanupAfter: '5s' },
      });
    };
    const claims = await Promise.all(Array.from({ length: WORKLOADS_PER_AGENT }, (_, index) => claimOf(index)));
    const bus = new Bus(stage.context, options);
    noteAcknowledgements(bus, stage.note).catch(stage.abort);
    this.#checks.addAgent(bus, claims);
    for (const { name, labels } of claims) {
      rack.workloads.push(name);
      if (labels.policy === 'crowd') this.guarded.push(name);
    }
  }
}
