import { STORE_FORMAT, streams } from '@muster/contracts';
import type { Bus } from '@muster/platform/nats';
import { editMetadata, FORMAT, openStream } from './streams.ts';

/**
 * Brings the store to this release's format, and must finish before the journal takes a batch. A store of format 1 is
 * one of format 2 whose journal is empty, so no record changes, and a migration that breaks off is simply done again.
 * The mark keeps out an earlier release, which would overlook what only the journal holds.
 */
export async function migrate(bus: Bus): Promise<void> {
  for (const stream of [streams.journal, streams.health, streams.resources, streams.leases]) {
    const { format } = await openStream(bus, stream);
    if (format === STORE_FORMAT) continue;
    await editMetadata(bus, stream, (metadata) => ({ ...metadata, [FORMAT]: String(STORE_FORMAT) }));
    bus.context.log.info({ stream: stream.name, from: format, to: STORE_FORMAT }, 'migrated a stream');
  }
}
