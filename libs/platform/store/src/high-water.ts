import type { StreamDefinition } from '@muster/contracts';
import type { Bus } from '@muster/platform/nats';
import { readRecord, type StoredRecord } from './records.ts';
import { openStream, type StreamState } from './streams.ts';

/** How far a process knows a stream to have come, and so whether it has gone back. */
export class HighWater {
  #highest = 0;
  #latest: Pick<StoredRecord, 'sequence' | 'time'> | undefined;

  constructor(
    private readonly bus: Bus,
    private readonly stream: StreamDefinition,
  ) {}

  /** The stream has held this sequence. */
  reach(sequence: number): void {
    this.#highest = Math.max(this.#highest, sequence);
  }

  /** The server has delivered this record. */
  see({ sequence, time }: StoredRecord): void {
    this.reach(sequence);
    this.#latest = { sequence, time };
  }

  clear(): void {
    this.#highest = 0;
    this.#latest = undefined;
  }

  async open(): Promise<StreamState & { readonly wasRewound: boolean }> {
    const [highest, latest] = [this.#highest, this.#latest];
    const state = await openStream(this.bus, this.stream);
    if (state.lastSequence < highest) return { ...state, wasRewound: true };
    // It may have grown again since, and then another record has the sequence of the last one seen.
    const stored = latest && (await readRecord(this.bus, this.stream, { seq: latest.sequence }));
    return { ...state, wasRewound: stored !== undefined && stored.time !== latest?.time };
  }
}
