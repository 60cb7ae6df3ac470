import { HealthEvent, healthEvents, streams } from '@muster/contracts';
import { messageOf } from '@muster/contracts/core';
import { Bus } from '@muster/platform/nats';
import { readRange } from '@muster/platform/store';
import { FLEET_NAMESPACE } from './history.ts';
import type { Stage } from './stage.ts';
import { compare, type States } from './states.ts';

const { stream, prefix } = healthEvents;

/** Reads MUSTER_HEALTH straight from NATS, and notes each event that it holds. */
export class Archive {
  /** Of each workload of the fleet, as of the last comparison. */
  readonly latest = new Map<string, HealthEvent>();
  readonly #bus: Bus;
  #position = 0;

  constructor(private readonly stage: Stage) {
    const { context, cluster, secrets } = stage;
    const identity = { namespace: '', name: 'admin' };
    this.#bus = new Bus(context, { url: cluster.url, identity, login: secrets?.adminLogin, ca: secrets?.ca });
  }

  /** For a new store. */
  startOver(): void {
    this.#position = 0;
    this.latest.clear();
  }

  /** Reads what is new, and says where the stream departs from the truth. */
  async differences(truth: States): Promise<string[]> {
    try {
      await this.#read();
      return compare(stream.name, new Map([...this.latest].map(([name, { state }]) => [name, state])), truth);
    } catch (error) {
      return [`${stream.name}: ${messageOf(error)}`];
    }
  }

  /** The addresses of a service's routable workloads. */
  routable(service: string): string[] {
    return [...this.latest.values()].flatMap((each) => (each.service === service && each.routable ? each.address : []));
  }

  /** Each stream's size, and its longest history. */
  sizes(): Promise<{ name: string; bytes: number; subjects: string[]; history: number }[]> {
    return Promise.all(
      Object.values(streams).map(async ({ name }) => {
        const { bytes, subjects = {} } = (await this.#bus.manager.streams.info(name, { subjects_filter: '>' })).state;
        return { name, bytes, subjects: Object.keys(subjects), history: Math.max(0, ...Object.values(subjects)) };
      }),
    );
  }

  async #read(): Promise<void> {
    const range = { stream, filters: [`${prefix}>`], from: this.#position + 1, limit: Infinity };
    for (const { sequence, data = new Uint8Array() } of await readRange(this.#bus, range)) {
      const event = HealthEvent.decode(data);
      this.stage.note({ type: 'stored', sequence, event });
      this.#position = sequence;
      if (event.namespace === FLEET_NAMESPACE) this.latest.set(event.workload, event);
    }
  }
}
