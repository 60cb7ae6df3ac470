import { backoff, hasCode } from '@muster/contracts/core';
import { takeTurn, type Scope } from '@muster/platform/runtime';
import * as z from 'zod';
import { filterQuery, seenBy, since } from '../filters.ts';
import { route, type Route } from '../http/route.ts';
import { NO_CURSOR, readCursor } from '../streams/cursor.ts';
import { frame } from '../streams/event-stream.ts';
import { Replay } from '../streams/replay.ts';
import { SharedPages } from '../streams/shared-pages.ts';
import { Snapshots } from '../streams/snapshots.ts';
import type { StreamClient } from '../streams/client.ts';
import type { HealthView } from '../views/health.ts';

type Sources = Readonly<{ health: HealthView; snapshots: Snapshots; pages: SharedPages }>;

export function eventRoutes(scope: Scope, health: HealthView): Route[] {
  const sources = { health, snapshots: new Snapshots(scope, health), pages: new SharedPages(health) };
  return [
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
              if (isFresh && start) return replaySince(sources, client, start);
              if (lastId !== undefined && !isAfterReset && (await resume(sources, client, lastId))) return;
              if (!client.scope.isOver()) await sendSnapshot(sources, client, !isFresh);
            }),
        };
      },
    }),
  ];
}

async function sendSnapshot({ health, snapshots }: Sources, client: StreamClient, isReset: boolean): Promise<void> {
  const { stream, filter } = client;
  const sending = client.scope.child();
  const snapshot = await snapshots.of(sending, filter);
  await takeTurn();
  if (sending.isOver()) return;
  const frames = snapshot.frames();
  client.clearBacklog();
  client.position = health.watch.position;
  const synced = frame('synced', {}, health.cursorAt(client.position));
  if (isReset) await stream.send([frame('reset', {}, NO_CURSOR)]);
  await stream.send(frames);
  await stream.send([synced]);
  await sending.end();
}

/** Sends what the client has missed. False if its cursor is of no use. */
async function resume(sources: Sources, client: StreamClient, lastId: string): Promise<boolean> {
  const { health } = sources;
  const { scope } = client;
  const cursor = readCursor(lastId, health.watch.epoch, health.clock.now());
  if (!cursor) return false;
  // A cursor from another gateway may be ahead of this one's watch.
  if (cursor.sequence > health.watch.position) {
    const lastSequence = await persist(health, scope, () => health.watch.lastSequence());
    if (lastSequence === undefined || cursor.sequence > lastSequence) return false;
  }
  await replayAfter(sources, client, cursor.sequence);
  return true;
}

async function replaySince(sources: Sources, client: StreamClient, start: Date): Promise<void> {
  const { health } = sources;
  const first = await persist(health, client.scope, () => health.firstSequenceAt(start));
  if (first !== undefined) await replayAfter(sources, client, first - 1);
}

async function replayAfter(sources: Sources, client: StreamClient, sequence: number): Promise<void> {
  const { health } = sources;
  const { scope, stream } = client;
  client.position = sequence;
  if (sequence < health.lastChange) await replayPages(sources, client);
  if (!scope.isOver()) await stream.send([frame('synced', {}, health.cursorAt(client.position))]);
}

async function replayPages({ health, pages }: Sources, client: StreamClient): Promise<void> {
  const { scope, stream, filter } = client;
  const replay = new Replay(health, filter);
  for (;;) {
    // The backlog has all that the watch sees from here on.
    client.clearBacklog();
    const seen = health.watch.position;
    const page = await persist(health, scope, () => pages.after(client.position, replay));
    // All who share the page have been woken together.
    await takeTurn();
    if (!page || scope.isOver()) return;
    await stream.send(page.frames.filter(({ sequence }) => sequence > client.position).map(({ bytes }) => bytes));
    client.position = Math.max(client.position, page.end);
    if (page.reachesPresent && page.end >= seen) return;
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
