import { HealthEvent, healthEvents } from '@muster/contracts';
import { messageOf } from '@muster/contracts/core';
import { Bus } from '@muster/platform/nats';
import { Host } from '@muster/platform/runtime';
import { readRange } from '@muster/platform/store';
import { FLEET_NAMESPACE } from './history.ts';
import type { Stage } from './program.ts';
import { compare, type States } from './states.ts';

const { stream, prefix } = healthEvents;

/** Reads MUSTER_HEALTH straight from NATS, and notes each event that it holds. */
export class Archive {
  readonly #bus: Bus;
  readonly #states = new Map<string, string>();
  #position = 0;

  constructor(private readonly stage: Stage) {
    const host = new Host('silent');
    stage.scope.defer(() => host.scope.end());
    const identity = { namespace: '', name: 'archive' };
    this.#bus = new Bus(host.context(identity.name), { url: stage.cluster.url, identity });
  }

  /** For a new store. */
  startOver(): void {
    this.#position = 0;
    this.#states.clear();
  }

  /** Reads what is new, and says where the stream departs from the truth. */
  async differences(truth: States): Promise<string[]> {
    try {
      await this.#read();
      return compare(stream.name, this.#states, truth);
    } catch (error) {
      return [`${stream.name}: ${messageOf(error)}`];
    }
  }

  async #read(): Promise<void> {
    const range = { stream, filters: [`${prefix}>`], from: this.#position + 1, limit: Infinity };
    for (const { sequence, data = new Uint8Array() } of await readRange(this.#bus, range)) {
      const event = HealthEvent.decode(data);
      this.stage.note({ type: 'stored', sequence, event });
      this.#position = sequence;
      if (event.namespace === FLEET_NAMESPACE) this.#states.set(event.workload, event.state);
    }
  }
}
