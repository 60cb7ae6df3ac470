import { createHash } from 'node:crypto';
import { once } from 'node:events';
import type { Signal } from '@muster/sdk/client';
import { sorted, type Listing } from './listings/listing.ts';
import { tell } from './output/print.ts';
import { valueAt } from './output/values.ts';

export type Step<Item> = { type: 'snapshot'; items: Item[] } | { type: 'changed' | 'deleted'; item: Item };

/** Aborts on Ctrl-C, on SIGTERM, and when nobody reads the output any more. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  process.once('SIGINT', abort).once('SIGTERM', abort).stdout.once('error', abort);
  return controller.signal;
}

const digestOf = (item: object): string => createHash('sha256').update(JSON.stringify(item)).digest('base64');

/**
 * Turns a watch into what a person should see: one sorted snapshot, then only what differs from what has been shown,
 * however often the watch starts over. News of the connection goes to standard error.
 */
export async function* followItems<Item extends object>(
  listing: Listing,
  signals: AsyncIterable<Signal<Item>>,
  { wanted = () => true, hasSnapshot = true }: { wanted?: (item: Item) => boolean; hasSnapshot?: boolean } = {},
): AsyncGenerator<Step<Item>> {
  const keyOf = (item: Item): string => Object.values(listing.nameOf(item)).join('/').replace(/^\//, '');
  const shown = new Map<string, string>();
  let snapshot: Map<string, Item> | undefined = hasSnapshot ? new Map() : undefined;
  let isFirst = hasSnapshot;

  /** Whether the item differs from what was last shown of it. */
  function remember(item: Item): boolean {
    const [key, digest] = [keyOf(item), digestOf(item)];
    const hasChanged = shown.get(key) !== digest;
    if (valueAt(item, 'state') === 'removed') shown.delete(key);
    else shown.set(key, digest);
    return hasChanged;
  }

  function* finish(current: ReadonlyMap<string, Item>): Generator<Step<Item>> {
    for (const key of [...shown.keys()].filter((known) => !current.has(known))) {
      tell(`${key} is no longer listed.`);
      shown.delete(key);
    }
    const items = sorted(listing, [...current.values()].filter(remember));
    if (isFirst) yield { type: 'snapshot', items };
    else for (const item of items) yield { type: 'changed', item };
    isFirst = false;
  }

  for await (const signal of signals) {
    if (signal.type === 'disconnected') tell(`Reconnecting: ${signal.error.message}.`);
    else if (signal.type === 'reconnected') tell('Reconnected.');
    else if (signal.type === 'reset') snapshot = new Map();
    else if (signal.type === 'synced') {
      if (snapshot !== undefined) yield* finish(snapshot);
      snapshot = undefined;
    } else if (!wanted(signal.item)) continue;
    else if (signal.type === 'deleted') {
      snapshot?.delete(keyOf(signal.item));
      if (shown.delete(keyOf(signal.item))) yield signal;
    } else if (snapshot !== undefined) snapshot.set(keyOf(signal.item), signal.item);
    else if (remember(signal.item)) yield signal;
    // A slow reader slows the watch, rather than filling memory.
    if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain').catch(() => undefined);
  }
}
