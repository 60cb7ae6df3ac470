import { streams } from '@muster/contracts';
import type { Bus } from '@muster/platform/nats';
import { openStream, streamInfo } from './streams.ts';

/** Drops all but the last records of each key. It needs no room, so it works on a full store. Sizes are of one copy. */
export async function trimHistories(bus: Bus, keep: number): Promise<{ before: number; after: number }> {
  const sizes = { before: 0, after: 0 };
  for (const stream of [streams.health, streams.resources]) {
    sizes.before += (await openStream(bus, stream)).bytes;
    const { max_msgs_per_subject } = (await streamInfo(bus, stream)).config;
    // NATS applies a lower limit at once. If this process dies in between, the next to open the stream raises it again.
    await bus.manager.streams.update(stream.name, { max_msgs_per_subject: Math.min(keep, stream.history) });
    sizes.after += (await bus.manager.streams.update(stream.name, { max_msgs_per_subject })).state.bytes;
  }
  return sizes;
}
