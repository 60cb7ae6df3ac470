import type { StreamDefinition } from '@muster/contracts';
import { backoff, MINUTE, MusterError, SECOND } from '@muster/contracts/core';
import type { Bus } from '@muster/platform/nats';
import { consume, openStream, type StoredRecord } from '@muster/platform/store';

/** Long enough for a cluster to start, or to elect its leaders. */
const PATIENCE_MS = MINUTE;

/** Repeats what is safe to repeat while the store is away for a moment. */
export async function patiently<T>({ context, scope }: Bus, action: (failures: number) => Promise<T>): Promise<T> {
  let failingSince: number | undefined;
  for (let failures = 0; ; failures++) {
    try {
      return await action(failures);
    } catch (error) {
      const isPassing = !(error instanceof MusterError) || error.code === 'unavailable';
      failingSince ??= scope.clock.monotonic();
      if (!isPassing || scope.clock.monotonic() > failingSince + PATIENCE_MS || context.scope.isOver()) throw error;
      await scope.sleep(backoff(failures + 1, 100, 2 * SECOND));
    }
  }
}

type Which = 'all' | 'latest';
type Take = (record: StoredRecord) => void;

/**
 * Shows `take` a stream's records, oldest first, until none is pending. The last of each key are then the stream as it
 * was at that moment, however much was written meanwhile.
 */
export async function scan(bus: Bus, stream: StreamDefinition, which: Which, take: Take): Promise<void> {
  const { epoch } = await patiently(bus, () => openStream(bus, stream));
  await readThrough(bus, stream, which, take);
  if ((await patiently(bus, () => openStream(bus, stream))).epoch !== epoch) {
    throw new MusterError('conflict', `the stream ${stream.name} was replaced while it was read; try again`);
  }
}

/** The same without a look at the epoch, so it also reads a stream that a restore has closed. */
export async function readThrough(bus: Bus, stream: StreamDefinition, which: Which, take: Take): Promise<void> {
  let position = 0;
  await patiently(bus, async (failures) => {
    const scope = bus.context.scope.child();
    await consume(bus, scope, {
      stream,
      filters: stream.subjects,
      from: which === 'latest' && position === 0 ? which : position + 1,
      failures,
      onRecord(record) {
        take(record);
        position = record.sequence;
      },
      onCaughtUp: () => void scope.end(),
    }).finally(() => scope.end());
  });
  // A reading that is cut short looks like a whole one.
  bus.context.scope.signal.throwIfAborted();
}
