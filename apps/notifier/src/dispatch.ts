import {
  kinds,
  namesIn,
  progressSubject,
  WebhookDelivery,
  type StreamCursor,
  type Webhook,
  type WebhookProgress,
} from '@muster/contracts';
import { formatTime, MINUTE } from '@muster/contracts/core';
import type { Term } from '@muster/platform/election';
import { WorkQueue, type Scope } from '@muster/platform/runtime';
import { compact, decodeRecord, readRange, type Table } from '@muster/platform/store';
import { DeliveryWorker } from './delivery-worker.ts';
import type { EventLog } from './event-log.ts';
import { Receiver } from './receiver.ts';

/** A burst of deliveries costs one write. A crash repeats those of this last stretch. */
const SAVE_MS = 200;
/** Events that a Webhook does not want are only read again after a crash, so that progress can wait. */
const IDLE_SAVE_MS = MINUTE;

/** The work for one generation of a Webhook. */
interface Round {
  readonly generation: number;
  readonly scope: Scope;
  progress(): WebhookProgress;
}

/** Keeps a round going for each Webhook that has an event filter, and its progress stored. */
export function dispatch(
  term: Term,
  webhooks: Table<Webhook>,
  stored: Table<WebhookProgress>,
  eventLogs: readonly EventLog[],
): void {
  /** Keys, here and in the queue, are those of the progress records. */
  const rounds = new Map<string, Round>();

  function begin(key: string, webhook: Webhook, from: WebhookProgress): Round {
    const scope = term.scope.child();
    const own = { ...term, scope };
    const receiver = new Receiver(own, webhook, from.delivery);
    receiver.changes.on(scope, () => queue.addSoon(key, SAVE_MS));
    const workers = eventLogs.map((eventLog) => {
      const stream = eventLog.watch.stream.name;
      const cursor = from.cursors.find((each) => each.stream === stream) ?? { stream, epoch: '', sequence: 0 };
      return new DeliveryWorker(own, webhook, eventLog, receiver, cursor);
    });
    for (const worker of workers) worker.run(() => queue.addSoon(key, IDLE_SAVE_MS)).catch(term.exit);
    const progress = (): WebhookProgress => ({
      ...from,
      cursors: workers.map(({ cursor }) => cursor),
      delivery: receiver.delivery,
    });
    return { generation: webhook.metadata.generation, scope, progress };
  }

  const queue: WorkQueue = new WorkQueue(term, 'webhooks', async (key) => {
    const { namespace, name } = namesIn(key);
    const found = webhooks.get(kinds.Webhook.key(namespace, name));
    const webhook = found?.spec.events && found;
    const round = rounds.get(key);
    const known = round?.progress() ?? stored.get(key);
    let progress = known?.uid === webhook?.metadata.uid ? known : undefined;
    if (!progress || round?.generation !== webhook?.metadata.generation) {
      rounds.delete(key);
      void round?.scope.end();
      if (webhook) {
        progress ??= await firstProgress(term, webhook, eventLogs);
        if (term.scope.isOver()) return;
        rounds.set(key, begin(key, webhook, progress));
      }
    }
    await stored.update(key, () => progress);
  });

  const review = (key: string): void => {
    const { namespace, name } = namesIn(key);
    queue.add(progressSubject(namespace, name));
  };
  webhooks.changes.on(term.scope, ({ key }) => review(key));
  // It may be the late write of an earlier leader.
  stored.changes.on(term.scope, ({ key }) => queue.addSoon(key, IDLE_SAVE_MS));
  for (const key of [...webhooks.keys(), ...stored.keys()]) review(key);
  compact(term, stored);

  // So that an orderly stop repeats nothing that was accepted. If it fails, the successor repeats a little.
  term.scope.defer(() =>
    Promise.allSettled([...rounds].map(([key, round]) => stored.update(key, () => round.progress()))),
  );
  for (const state of ['ok', 'retrying', 'refused']) {
    const count = (): number =>
      [...rounds.values()].filter((round) => round.progress().delivery.state === state).length;
    term.metrics.gauge(term.scope, 'webhooks', 'Webhooks with an event filter, by delivery state', count, { state });
  }
}

/** A Webhook gets the events from when it was given a filter, even if no notifier ran then. */
async function firstProgress(
  { bus, clock }: Term,
  webhook: Webhook,
  eventLogs: readonly EventLog[],
): Promise<WebhookProgress> {
  const { namespace, name, uid } = webhook.metadata;
  const key = kinds.Webhook.keyOf(webhook);
  const history = await readRange(bus, { stream: kinds.Webhook.stream, filters: [key], from: 1, limit: Infinity });
  const lastWithout = history.findLastIndex(({ data }) => {
    const version = data && decodeRecord(bus, kinds.Webhook, key, data);
    return version?.metadata.uid !== uid || !version.spec.events;
  });
  const since = history[lastWithout + 1]?.time ?? clock.now();
  const cursors = eventLogs.map(async (eventLog): Promise<StreamCursor> => {
    const { stream, epoch } = eventLog.watch;
    return { stream: stream.name, epoch, sequence: await eventLog.positionAt(since) };
  });
  const delivery = WebhookDelivery.create({ state: 'ok', since: formatTime(clock.now()) });
  return { namespace, name, uid, cursors: await Promise.all(cursors), delivery };
}
