import type { Collection, StreamDefinition } from '@muster/contracts';
import { Emitter } from '@muster/platform/runtime';
import { SimulatedNats, type Disk, type Passage, type StoredMessage } from '@muster/testing/simulated-nats';
import { Program } from './program.ts';
import type { Stage } from './stage.ts';

const PORT = 4222;
const LONGEST_SYNC_MS = 3;

/** The NATS server's machine and its disk, through all restarts. A write that the disk has not synced ends with the process. */
export class Nats {
  readonly program: Program;
  readonly url: string;
  readonly files: Disk['files'] = new Map();
  /** These two fire in the server's process. */
  readonly stored = new Emitter<StoredMessage>();
  readonly passages = new Emitter<Passage>();
  server: SimulatedNats | undefined;
  /** When the disk is done with what it has been given. */
  #idleAt = 0;

  constructor(private readonly stage: Stage) {
    const { scheduler } = stage.network;
    // Muster writes, waits and reads in other ways on a cluster.
    const cluster = stage.dice.named('nats').chance(50) ? 'simulated' : undefined;
    this.program = new Program(stage, 'nats', 'nats', ({ scope }, process) => {
      const sync = (write: () => void): void => {
        this.#idleAt = Math.max(this.#idleAt, scheduler.now) + Math.random() * LONGEST_SYNC_MS;
        scheduler.add(this.#idleAt, process, write);
      };
      const server = (this.server = new SimulatedNats(scope, { files: this.files, sync }, cluster));
      server.jetstream.stored.on(scope, (message) => this.stored.emit(message));
      server.passages.on(scope, (passage) => this.passages.emit(passage));
      process.machine.tcp.set(PORT, { process, accept: (socket) => server.accept(socket) });
    });
    this.url = `nats://${this.program.machine.ip}:${PORT}`;
  }

  stallDisk(ms: number): void {
    this.#idleAt = Math.max(this.#idleAt, this.stage.network.scheduler.now + ms);
  }

  metadataOf({ name }: StreamDefinition): Readonly<Record<string, string>> {
    return this.files.get(name)?.config.metadata ?? {};
  }

  /** The current records, straight from the disk. */
  list<T>({ stream, prefix, codec }: Pick<Collection<T>, 'stream' | 'prefix' | 'codec'>): T[] {
    const latest = this.server?.jetstream.streams.get(stream.name)?.latest([`${prefix}>`]) ?? [];
    return latest.filter(({ data }) => data.length > 0).map(({ data }) => codec.decode(data));
  }
}
