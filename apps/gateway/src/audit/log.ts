import { randomBytes } from 'node:crypto';
import { AuditBatch, auditLog, auditSubject, type AuditEntry } from '@muster/contracts';
import { DAY, formatTime, HOUR, MINUTE, SECOND } from '@muster/contracts/core';
import type { Period } from '@muster/domain/history';
import type { Bus } from '@muster/platform/nats';
import { Emitter, WorkQueue } from '@muster/platform/runtime';
import { decodeRecord, readRange, storeError, writeRecord } from '@muster/platform/store';

const KEPT_MS = 90 * DAY;
/** A write is answered after this long even if its entry is not stored, so that a full store can be mended. */
const STORED_WITHIN_MS = SECOND;
const MOST_UNSTORED = 10_000;
const BATCH = 200;
const PAGE = 1024;

const dayOf = (time: string): string => time.slice(0, 'YYYY-MM-DD'.length);

/** Who changed what. It is kept in the store, and read from there. */
export class AuditLog {
  readonly #unstored: AuditEntry[] = [];
  readonly #stored = new Emitter();
  readonly #queue: WorkQueue;
  /** It keeps its id until it is stored, so that a write which is tried again is stored once. */
  #batch: AuditBatch | undefined;
  /** Entries that come at one moment share a wait, and its timer. */
  #waiting: Promise<boolean> | undefined;

  constructor(private readonly bus: Bus) {
    this.#queue = new WorkQueue(bus.context, 'audit', () => this.#store());
    new WorkQueue(bus.context, 'audit-expiry', () => this.#expire()).addSoon('', MINUTE);
  }

  async add(entry: AuditEntry): Promise<void> {
    const { clock, log } = this.bus.context;
    if (this.#unstored.length >= MOST_UNSTORED) return log.error({ entry }, 'cannot store this entry of the audit log');
    this.#unstored.push(entry);
    this.#queue.add('');
    await (this.#waiting ??= Promise.resolve().then(() => {
      this.#waiting = undefined;
      const last = this.#unstored.at(-1) ?? entry;
      return this.#stored.until(() => !this.#unstored.includes(last), clock.timeout(STORED_WITHIN_MS));
    }));
  }

  /** Oldest first, but for what two gateways stored at one time. */
  async *read({ from, to }: Period): AsyncGenerator<AuditEntry> {
    const oldest = Math.max(from, this.bus.context.clock.now() - KEPT_MS);
    // An entry is stored after its time, but by another clock.
    for (let next: Date | number = new Date(oldest - MINUTE); ;) {
      const records = await readRange(this.bus, {
        stream: auditLog.stream,
        filters: [`${auditLog.prefix}>`],
        from: next,
        limit: PAGE,
      });
      for (const { key, data } of records) {
        for (const entry of (data && decodeRecord(this.bus, auditLog, key, data)?.entries) ?? []) {
          const time = Date.parse(entry.time);
          if (time > to + DAY) return;
          if (time >= oldest && time <= to) yield entry;
        }
      }
      if (records.length < PAGE) return;
      next = (records.at(-1)?.sequence ?? 0) + 1;
    }
  }

  async #store(): Promise<void> {
    for (let first = this.#unstored[0]; first; first = this.#unstored[0]) {
      const batch = (this.#batch ??= {
        day: dayOf(first.time),
        id: randomBytes(8).toString('hex'),
        entries: this.#unstored.slice(0, BATCH),
      });
      await writeRecord(this.bus, auditLog.keyOf(batch), AuditBatch.encode(batch), 0);
      this.#unstored.splice(0, batch.entries.length);
      this.#batch = undefined;
      this.#stored.emit();
    }
  }

  /** Drops the oldest day, if it is due. */
  async #expire(): Promise<number> {
    const { stream, prefix } = auditLog;
    const [oldest] = await readRange(this.bus, { stream, filters: [`${prefix}>`], from: 1, limit: 1 });
    const day = oldest && dayOf(oldest.key.slice(prefix.length));
    if (day === undefined || day >= dayOf(formatTime(this.bus.context.clock.now() - KEPT_MS))) return HOUR;
    await this.bus.manager.streams.purge(stream.name, { filter: auditSubject(day, '*') }).catch((error: unknown) => {
      throw storeError(error);
    });
    return SECOND;
  }
}
