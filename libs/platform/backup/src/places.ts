import { streams, webhookProgress, type BackupRecord, type WebhookProgress } from '@muster/contracts';
import type { Contents } from './verify.ts';

/** The places of a backup's subscriptions and Webhooks, as sequences of the streams that it is restored to. */
export class Places {
  /** By stream, and then by the sequence in the file. */
  readonly #places = new Map<string, Map<number, number>>();

  constructor(private readonly contents: Contents) {
    for (const { done, snapshotEnd } of contents.header.subscriptions)
      for (const sequence of [done, snapshotEnd]) this.#in(streams.health.name).set(sequence, 0);
    for (const { cursors } of contents.webhooks.values())
      for (const { stream, sequence } of cursors) this.#in(stream).set(sequence, 0);
  }

  /** The records have been written in this order, after the sequence `before`. */
  note(stream: string, records: readonly BackupRecord[], before: number): void {
    const places = this.#in(stream);
    for (const sequence of places.keys()) {
      if (sequence < (records[0]?.sequence ?? Infinity)) continue;
      places.set(sequence, before + 1 + records.findLastIndex((record) => record.sequence <= sequence));
    }
  }

  of(stream: string, sequence: number): number {
    return this.#in(stream).get(sequence) ?? 0;
  }

  /** Each Webhook's progress in the new epoch. What happened after the backup is lost, of which it is to be told. */
  webhookRecords(epoch: string): Pick<BackupRecord, 'key' | 'data'>[] {
    const moved = (progress: WebhookProgress): WebhookProgress => ({
      ...progress,
      cursors: progress.cursors.map((old) => ({
        ...old,
        epoch,
        sequence: this.of(old.stream, old.sequence),
        isUntold: true,
      })),
    });
    return [...this.contents.webhooks].map(([key, progress]) => ({
      key,
      data: webhookProgress.codec.encode(moved(progress)),
    }));
  }

  #in(stream: string): Map<number, number> {
    const places = this.#places.get(stream) ?? new Map<number, number>();
    this.#places.set(stream, places);
    return places;
  }
}
