import {
  kinds,
  namesIn,
  progressSubject,
  refusedEvents,
  WebhookProgress,
  type Incident,
  type RefusedEvent,
  type StreamCursor,
  type Webhook,
} from '@muster/contracts';
import { formatTime, MINUTE } from '@muster/contracts/core';
import { withEventTypes } from '@muster/domain/model';
import type { Term } from '@muster/platform/election';
import { WorkQueue, type Scope, type SecondaryIndex } from '@muster/platform/runtime';
import { compact, type Table } from '@muster/platform/store';
import { DeliveryWorker } from './delivery-worker.ts';
import { EventLog } from './event-log.ts';
import { firstCursor } from './first-cursor.ts';
import { reminderOf } from './incident-topic.ts';
import { Receiver } from './receiver.ts';
import { serveRequests } from './requests.ts';
import { SetAside } from './set-aside.ts';
import { wantsAnyOf, type Sources } from './source.ts';

/** A burst of deliveries costs one write. A crash repeats those of this last stretch. */
const SAVE_MS = 200;
/** Events that a Webhook does not want are only read again after a crash, so that progress can wait. */
const IDLE_SAVE_MS = 10 * MINUTE;

/** The work for one generation of a Webhook. */
export interface Round {
  readonly generation: number;
  readonly scope: Scope;
  readonly receiver: Receiver;
  readonly setAside: SetAside;
  progress(): WebhookProgress;
}

type Place = Readonly<{ eventLog: EventLog; cursor: StreamCursor }>;

interface Tables {
  readonly webhooks: Table<Webhook>;
  readonly progress: Table<WebhookProgress>;
  readonly refused: Table<RefusedEvent>;
  readonly refusedByOwner: SecondaryIndex<RefusedEvent>;
  openIncidents(): Incident[];
}

/** Keeps a round going for each Webhook that has an event filter, and its progress stored. */
export function dispatch(term: Term, tables: Tables, sourcesByStream: readonly Sources[]): void {
  const { webhooks, progress: stored, refused, refusedByOwner } = tables;
  /** Keys, here and in the queue, are those of the progress records. */
  const rounds = new Map<string, Round>();
  /** Where a round has ended, until the Webhook's next one begins. */
  const between = new Map<string, WebhookProgress>();
  const eventLogs = new Map<Sources, EventLog>();

  /** Where the Webhook is in a stream that it wants. */
  async function placeOf(webhook: Webhook, from: WebhookProgress, sources: Sources): Promise<Place> {
    const eventLog = eventLogs.get(sources) ?? new EventLog(term, sources);
    eventLogs.set(sources, eventLog);
    const known = from.cursors.find(({ stream }) => stream === eventLog.watch.stream.name);
    return { eventLog, cursor: known ?? (await firstCursor(term, webhook, eventLog)) };
  }

  function begin(key: string, webhook: Webhook, from: WebhookProgress, places: readonly Place[]): Round {
    const scope = term.scope.child();
    const own = { ...term, scope };
    const { generation } = webhook.metadata;
    const setAside = new SetAside(own, webhook, refused, refusedByOwner);
    const delivery = generation === from.generation ? from.delivery : { ...from.delivery, retryAt: '' };
    const receiver = new Receiver(own, webhook, delivery, (notice, error) => setAside.add(notice, error));
    if (generation !== from.generation) receiver.enable();
    receiver.changes.on(scope, () => queue.addSoon(key, SAVE_MS));
    const workers = places.map(({ eventLog, cursor }) => new DeliveryWorker(own, webhook, eventLog, receiver, cursor));
    for (const worker of workers) worker.run().catch(term.exit);
    const { remindMs } = receiver.format;
    const forIncidents = workers.find((_, index) => places[index]?.eventLog.watch.stream === kinds.Incident.stream);
    if (remindMs)
      scope.every(remindMs, () =>
        forIncidents?.remind(tables.openIncidents().map((each) => reminderOf(each, term.clock.now()))),
      );
    setAside.resendTo(receiver).catch(term.exit);
    const progress = (): WebhookProgress => ({
      ...from,
      generation,
      cursors: workers.map(({ cursor }) => cursor),
      delivery: { ...receiver.delivery, setAside: setAside.list().length },
    });
    return { generation, scope, receiver, setAside, progress };
  }

  const queue: WorkQueue = new WorkQueue(term, 'webhooks', async (key) => {
    const { namespace, name } = namesIn(key);
    const found = webhooks.get(kinds.Webhook.key(namespace, name));
    const webhook = found?.spec.events && found;
    const round = rounds.get(key);
    const known = round?.progress() ?? between.get(key) ?? stored.get(key);
    let progress = known?.uid === webhook?.metadata.uid ? known : undefined;
    if (!progress || round?.generation !== webhook?.metadata.generation) {
      rounds.delete(key);
      void round?.scope.end();
      if (webhook) {
        const from = progress ?? firstProgress(webhook, term.clock.now());
        between.set(key, from);
        const wanted = sourcesByStream.filter((sources) => wantsAnyOf(webhook, sources));
        // The first to want a stream waits until that has been read.
        if (wanted.some(([{ watch }]) => !watch.synced)) return undefined;
        const places = await Promise.all(wanted.map((sources) => placeOf(webhook, from, sources)));
        if (term.scope.isOver()) return undefined;
        const next = begin(key, withEventTypes(webhook), from, places);
        rounds.set(key, next);
        progress = next.progress();
      }
      between.delete(key);
    }
    const orphans = refusedByOwner.values(key).filter(({ uid }) => uid !== found?.metadata.uid);
    await Promise.all(orphans.map((event) => refused.update(refusedEvents.keyOf(event), () => undefined)));
    await stored.update(key, () => progress);
    return progress && IDLE_SAVE_MS;
  });

  const ownKey = (key: string): string => progressSubject(namesIn(key).namespace, namesIn(key).name);
  webhooks.changes.on(term.scope, ({ key }) => queue.add(ownKey(key)));
  refused.changes.on(term.scope, ({ key }) => queue.addSoon(ownKey(key), SAVE_MS));
  // It may be the late write of an earlier leader.
  stored.changes.on(term.scope, ({ key }) => queue.addSoon(key, IDLE_SAVE_MS));
  const reviewAll = (): void => {
    for (const key of [...webhooks.keys(), ...stored.keys(), ...refused.keys()]) queue.add(ownKey(key));
  };
  reviewAll();
  for (const [{ watch }] of sourcesByStream) watch.changes.on(term.scope, reviewAll);
  compact(term, stored);
  compact(term, refused);
  serveRequests(term, rounds);

  // So that an orderly stop repeats nothing that was accepted. If it fails, the successor repeats a little.
  term.scope.defer(() =>
    Promise.allSettled([
      ...Array.from(rounds, ([key, round]) => stored.update(key, () => round.progress())),
      ...Array.from(between, ([key, progress]) => stored.update(key, () => progress)),
    ]),
  );
  for (const state of ['ok', 'retrying', 'refused', 'disabled']) {
    const count = (): number => [...rounds.values()].filter((round) => round.receiver.delivery.state === state).length;
    term.metrics.gauge(term.scope, 'webhooks', 'Webhooks with an event filter, by delivery state', count, { state });
  }
}

function firstProgress({ metadata: { namespace, name, uid, generation } }: Webhook, now: number): WebhookProgress {
  return WebhookProgress.create({
    namespace,
    name,
    uid,
    generation,
    delivery: { state: 'ok', since: formatTime(now) },
  });
}
