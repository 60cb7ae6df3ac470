import { kinds, type StreamCursor, type Webhook } from '@muster/contracts';
import type { Term } from '@muster/platform/election';
import { decodeRecord, readRange } from '@muster/platform/store';
import type { EventLog } from './event-log.ts';
import { wantsAnyOf } from './source.ts';

/** A Webhook gets a stream's events from when it began to want any, even if no notifier ran then. */
export async function firstCursor({ bus, clock }: Term, webhook: Webhook, eventLog: EventLog): Promise<StreamCursor> {
  const { uid, creationTimestamp } = webhook.metadata;
  const key = kinds.Webhook.keyOf(webhook);
  const history = await readRange(bus, { stream: kinds.Webhook.stream, filters: [key], from: 1, limit: Infinity });
  const versions = history.map(({ data }) => data && decodeRecord(bus, kinds.Webhook, key, data));
  const lastWithout = versions.findLastIndex(
    (each) => each?.metadata.uid !== uid || !wantsAnyOf(each, eventLog.sources),
  );
  // Where the history has lost its start, it is safer to begin too early.
  const [oldest] = versions;
  const isCut = lastWithout < 0 && oldest && oldest.metadata.generation !== 1;
  const since = isCut ? Date.parse(creationTimestamp) : (history[lastWithout + 1]?.time ?? clock.now());
  const { stream, epoch } = eventLog.watch;
  const sequence = await eventLog.positionAt(since);
  return { stream: stream.name, epoch, sequence, time: Math.floor(since), isUntold: false };
}
