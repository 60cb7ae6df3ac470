import { backoff, hasCode } from '@muster/contracts/core';
import type { Scope } from '@muster/platform/runtime';
import { z } from 'zod';
import { filterQuery, seenBy, since } from '../filters.ts';
import { lazily } from '../http/batches.ts';
import { route, type Route } from '../http/route.ts';
import { NO_CURSOR, readCursor } from '../streams/cursor.ts';
import { frame } from '../streams/event-stream.ts';
import { Replay } from '../streams/replay.ts';
import type { StreamClient } from '../streams/client.ts';
import type { HealthView } from '../views/health.ts';

export const eventRoutes = (health: HealthView): Route[] => [
  route('GET', '/v1/events', {
    id: 'watchHealth',
    summary: "Each workload's state, then every change",
    gives: { 200: { events: { health: 'WatchedEvent', synced: 'Signal', reset: 'Signal' } } },
    headers: { 'Last-Event-ID': 'The id of the last event received. It wins over cursor and since.' },
    reach: 'filtered',
    query: filterQuery.extend({
      cursor: z.string().optional().describe('The id of the last event received.'),
      since: since(health.clock)
        .optional()
        .describe('Start with the changes since this time or duration, in place of a snapshot.'),
    }),
    handle: ({ caller, query: { cursor, since: start, ...wanted }, headers }) => {
      const filter = seenBy(caller, wanted);
      // A browser that reconnects repeats its first URL, so the header is the newer of the two.
      const lastId = [headers['last-event-id']?.toString(), cursor].find(Boolean);
      return {
        events: (stream) =>
          health.feed.serve(stream, filter, async (client, isAfterReset) => {
            const isFresh = lastId === undefined && !isAfterReset;
            if (isFresh && start) return replaySince(health, client, start);
            if (lastId !== undefined && !isAfterReset && (await resume(health, client, lastId))) return;
            if (!client.scope.isOver()) await sendSnapshot(health, client, !isFresh);
          }),
      };
    },
  }),
];

async function sendSnapshot(health: HealthView, client: StreamClient, isReset: boolean): Promise<void> {
  const { stream, filter } = client;
  const events = health.list(filter).now();
  client.clearBacklog();
  client.position = health.watch.position;
  const synced = frame('synced', {}, health.cursorAt(client.position));
  if (isReset) await stream.send([frame('reset', {}, NO_CURSOR)]);
  await stream.send(lazily(events, (event) => frame('health', event, NO_CURSOR)));
  await stream.send([synced]);
}

/** Sends what the client has missed. False if its cursor is of no use. */
async function resume(health: HealthView, client: StreamClient, lastId: string): Promise<boolean> {
  const { scope } = client;
  const cursor = readCursor(lastId, health.watch.epoch, health.clock.now());
  if (!cursor) return false;
  // A cursor from another gateway may be ahead of this one's watch.
  if (cursor.sequence > health.watch.position) {
    const lastSequence = await persist(health, scope, () => health.watch.lastSequence());
    if (lastSequence === undefined || cursor.sequence > lastSequence) return false;
  }
  await replayAfter(health, client, cursor.sequence);
  return true;
}

async function replaySince(health: HealthView, client: StreamClient, start: Date): Promise<void> {
  const first = await persist(health, client.scope, () => health.firstSequenceAt(start));
  if (first !== undefined) await replayAfter(health, client, first - 1);
}

async function replayAfter(health: HealthView, client: StreamClient, sequence: number): Promise<void> {
  const { scope, stream } = client;
  client.position = sequence;
  if (sequence < health.lastChange) await replayPages(health, client);
  if (!scope.isOver()) await stream.send([frame('synced', {}, health.cursorAt(client.position))]);
}

async function replayPages(health: HealthView, client: StreamClient): Promise<void> {
  const { scope, stream, filter } = client;
  const replay = new Replay(health, filter);
  for (;;) {
    // If this page reaches the present, it holds all that the watch has seen so far, and the backlog all the rest.
    client.clearBacklog();
    const seen = health.watch.position;
    const page = await persist(health, scope, () => replay.pageAfter(client.position));
    if (!page || scope.isOver()) return;
    await stream.send(
      page.events.map(({ event, sequence, time }) => frame('health', event, health.cursorAt(sequence, time))),
    );
    client.position = Math.max(client.position, page.end, page.reachesPresent ? seen : 0);
    if (page.reachesPresent) return;
  }
}

/** Waits out an outage of the store, since a client would rather be late than miss a change. Undefined if it leaves. */
async function persist<T>({ watch }: HealthView, scope: Scope, read: () => Promise<T>): Promise<T | undefined> {
  for (let failures = 1; ; failures++) {
    await watch.changes.until(() => watch.synced, scope.signal);
    if (scope.isOver()) return undefined;
    try {
      return await read();
    } catch (error) {
      if (!hasCode(error, 'unavailable')) throw error;
      await scope.sleep(backoff(failures, 100, 2000));
    }
  }
}
