import { leaseSubject, streams, type LeaderLease } from '@muster/contracts';
import { messageOf, SECOND } from '@muster/contracts/core';
import type { Bus } from '@muster/platform/nats';
import { Emitter, type Scope } from '@muster/platform/runtime';
import { readRecord, streamInfo } from '@muster/platform/store';
import { leaseIn } from './election.ts';

const POLL_MS = SECOND;
/** A new store has no stream of leases until the first service stands for election. */
const FAILURES_TO_WARN = 10;

/** One lease, as last read. */
export interface Leadership {
  readonly lease: LeaderLease;
  readonly sequence: number;
  /** When it was last written, and how long before the reading, on the server's clock. */
  readonly writtenAt: number;
  readonly ageMs: number;
  /** For how long this process has seen it stand still, and has seen it renewed with trouble. */
  readonly silentMs: number;
  readonly troubledMs: number;
  /** Whether a leader wrote it since the reading before. */
  readonly isRenewed: boolean;
}

/**
 * Follows other services' leases. Time is counted in readings that succeed, so a stall of this process or an outage of
 * the store counts against nobody.
 */
export class Leaders {
  /** Fires after each reading. */
  readonly changes = new Emitter();
  /** For how long a lease that is missing has been seen to be. */
  watchedMs = -POLL_MS;
  /** Since when the store would have a lease, if one had been written. */
  keptSince: number;
  /** By SERVICE, or SERVICE.KEY. */
  all: ReadonlyMap<string, Leadership> = new Map();

  /** `wanted` picks from the leases' names. */
  constructor(
    private readonly bus: Bus,
    scope: Scope,
    private readonly wanted: (name: string) => boolean,
  ) {
    this.keptSince = scope.clock.now();
    void this.#run(scope);
  }

  async #run(scope: Scope): Promise<void> {
    const { bus } = this;
    let failures = 0;
    while (!scope.isOver() && (await bus.whenConnected(scope.signal))) {
      try {
        await this.#read();
        failures = 0;
        if (!scope.isOver()) this.changes.emit();
      } catch (error) {
        bus.context.log[++failures === FAILURES_TO_WARN ? 'warn' : 'debug'](
          { reason: messageOf(error) },
          "cannot read the leaders' leases",
        );
      }
      await scope.sleep(POLL_MS);
    }
  }

  async #read(): Promise<void> {
    const prefix = leaseSubject('');
    const info = await streamInfo(this.bus, streams.leases, `${prefix}>`);
    const names = Object.keys(info.state.subjects ?? {}).map((subject) => subject.slice(prefix.length));
    const read = async (name: string): Promise<[string, Leadership][]> => {
      const record = await readRecord(this.bus, streams.leases, { last_by_subj: prefix + name });
      if (!record) return [];
      const { sequence, time: writtenAt } = record;
      const [lease, before] = [leaseIn(record.data), this.all.get(name)];
      const isStill = before?.sequence === sequence;
      const isRenewed = before !== undefined && !isStill && lease.holder !== '';
      const silentMs = isStill ? before.silentMs + POLL_MS : 0;
      const hasTrouble = lease.trouble !== '' && lease.troubleSince === before?.lease.troubleSince;
      const troubledMs = hasTrouble ? before.troubledMs + (isRenewed ? POLL_MS : 0) : 0;
      const ageMs = Math.max(0, Date.parse(info.ts ?? '') - writtenAt) || 0;
      return [[name, { lease, sequence, writtenAt, ageMs, silentMs, troubledMs, isRenewed }]];
    };
    this.all = new Map((await Promise.all(names.filter(this.wanted).map(read))).flat());
    this.watchedMs += POLL_MS;
    this.keptSince = Date.parse(info.created);
  }
}
