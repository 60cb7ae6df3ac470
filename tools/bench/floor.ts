import {
  HealthEvent,
  healthSubject,
  JOURNAL_SUBJECT,
  JournalBatch,
  PROJECTION_BATCH,
  streams,
} from '@muster/contracts';
import { Bus } from '@muster/platform/nats';
import { Host, type Scope } from '@muster/platform/runtime';
import { appendRecord, appendRecords, LARGEST_ATOMIC_BATCH, openStream } from '@muster/platform/store';
import { serviceOf, workloadName, workloadsOn } from './layout.ts';
import type { Side } from './load.ts';

/** About the size of an event of the fleet. */
const EVENT = HealthEvent.encode(HealthEvent.create({ reason: 'x'.repeat(470) }));
const LARGEST_LAG = 2 * PROJECTION_BATCH;

type Options = Readonly<{ natsUrl: string; workloads: number }>;

/**
 * Bare JetStream: one client stores ready-made events in the journal and then in `MUSTER_HEALTH`, with no agent, service
 * or subscriber. A change counts when the journal has acknowledged it.
 */
export class Floor implements Side {
  readonly #waiting: { keys: string[]; resolve: () => void }[] = [];
  readonly #unprojected: string[] = [];
  #journaling: Promise<void> | undefined;
  #projecting: Promise<void> | undefined;
  #batches = 0;
  #projected = 0;

  private constructor(
    private readonly bus: Bus,
    private readonly workloads: number,
  ) {}

  static async start(scope: Scope, options: Options): Promise<Floor> {
    const host = new Host('error');
    scope.defer(() => host.scope.end());
    const bus = Bus.forService(host.context('floor'), options);
    await bus.whenConnected(scope.signal);
    for (const stream of [streams.health, streams.journal]) await openStream(bus, stream);
    return new Floor(bus, options.workloads);
  }

  async whenConnected(): Promise<void> {
    await this.bus.whenConnected(this.bus.context.scope.signal);
  }

  register(host: number): Promise<void> {
    return this.change(workloadsOn(host, this.workloads));
  }

  change(workloads: readonly number[]): Promise<void> {
    const keys = workloads.map((index) => healthSubject('default', serviceOf(index), workloadName(index)));
    return new Promise((resolve) => {
      this.#waiting.push({ keys, resolve });
      this.#journaling ??= this.#journal();
    });
  }

  async settle(): Promise<void> {
    await this.#journaling;
    await this.#projecting;
    await this.#project(1);
  }

  async #journal(): Promise<void> {
    await new Promise(setImmediate);
    while (this.#waiting.length > 0) {
      if (this.#unprojected.length >= LARGEST_LAG) await this.#projecting;
      const some = this.#waiting.splice(0, Math.ceil(LARGEST_ATOMIC_BATCH / (this.#waiting[0]?.keys.length ?? 1)));
      const keys = some.flatMap((each) => each.keys);
      const batch = JournalBatch.encode(JournalBatch.create({ keys, records: keys.map(() => EVENT) }));
      if (!(await appendRecord(this.bus, JOURNAL_SUBJECT, batch, this.#batches++)))
        throw new Error('the journal refused a batch');
      this.#unprojected.push(...keys);
      this.#projecting ??= this.#project(PROJECTION_BATCH).finally(() => (this.#projecting = undefined));
      for (const { resolve } of some) resolve();
      await new Promise(setImmediate);
    }
    this.#journaling = undefined;
  }

  async #project(least: number): Promise<void> {
    while (this.#unprojected.length >= least) {
      const records = this.#unprojected.splice(0, PROJECTION_BATCH).map((key) => ({ key, data: EVENT }));
      if (!(await appendRecords(this.bus, records, this.#projected))) throw new Error('the stream refused a batch');
      this.#projected += records.length;
    }
  }
}
