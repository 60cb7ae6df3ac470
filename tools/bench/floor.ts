import { HealthEvent, healthEvents, streams } from '@muster/contracts';
import { Bus } from '@muster/platform/nats';
import { Host, type Scope } from '@muster/platform/runtime';
import { openStream, writeRecord } from '@muster/platform/store';
import { serviceOf, workloadName, workloadsOn } from './layout.ts';
import type { Side } from './load.ts';
import { Subscriber } from './subscriber.ts';

export interface FloorOptions {
  readonly natsUrl: string;
  readonly workloads: number;
  /** An event of Muster's, which gives these their size. */
  readonly sample: HealthEvent;
  readonly replicas?: number;
}

/** Bare JetStream: one client writes each event straight into the stream, by compare-and-set, with no service between. */
export class Floor implements Side {
  readonly #sequences: Promise<number | undefined>[] = [];
  readonly #failing = new Set<number>();

  private constructor(
    private readonly bus: Bus,
    private readonly subscriber: Subscriber,
    private readonly options: FloorOptions,
  ) {}

  static async start(scope: Scope, options: FloorOptions): Promise<Floor> {
    const host = new Host('error');
    scope.defer(() => host.scope.end());
    const bus = Bus.forService(host.context('floor'), options);
    await bus.whenConnected(scope.signal);
    await openStream(bus, streams.health);
    return new Floor(bus, await Subscriber.start(scope, options.natsUrl), options);
  }

  async whenConnected(): Promise<void> {
    await this.bus.whenConnected(this.bus.context.scope.signal);
  }

  async register(host: number): Promise<void> {
    await Promise.all(workloadsOn(host, this.options.workloads).map((index) => this.#write(index)));
  }

  change(index: number): Promise<void> {
    if (!this.#failing.delete(index)) this.#failing.add(index);
    return this.#write(index);
  }

  async #write(index: number): Promise<void> {
    const state = this.#failing.has(index) ? 'unready' : 'healthy';
    const event = { ...this.options.sample, workload: workloadName(index), service: serviceOf(index), state };
    const expected = (await this.#sequences[index]) ?? 0;
    const seen = this.subscriber.next(event.workload, state);
    const written = writeRecord(this.bus, healthEvents.keyOf(event), HealthEvent.encode(event), expected, 60_000);
    this.#sequences[index] = written;
    // A refusal ends the wait, and an acknowledgement does not.
    await Promise.race([seen, written.then(() => seen)]);
  }
}
