import { BackupRecord, BRAKE_SUBJECT, RepairBrake, streams, tokens, type BackupSubscription } from '@muster/contracts';
import { formatTime, MusterError } from '@muster/contracts/core';
import { isFromInit } from '@muster/platform/credentials';
import type { Bus } from '@muster/platform/nats';
import { appendRecord, storeError, subscriptionConfig } from '@muster/platform/store';
import { damaged, readBackup } from './file-reader.ts';
import { occupantsOf } from './occupants.ts';
import { Places } from './places.ts';
import { isClosed, RestoreLock } from './restore-lock.ts';
import { patiently } from './scan.ts';
import { ignoreAbsence, KEPT_STREAMS } from './streams.ts';
import { planTokens, recordOf, tokensInStore, type TokenPlan } from './tokens.ts';
import type { Contents } from './verify.ts';

const WRITES_IN_FLIGHT = 512;
const WRITE_TIMEOUT_MS = 10_000;
const HEADER_BYTES = 128;

export interface RestoreOptions {
  /** Discard what the store holds. */
  readonly replace: boolean;
  /** What to do with tokens that the store knows nothing of, and that may have been revoked since the backup. */
  readonly tokens?: 'keep' | 'drop';
  /** The services are given time to stand down. */
  readonly onWait: () => void;
  readonly onProgress: (records: number, total: number) => void;
}

/** Makes the store what a verified backup holds, in a new epoch and with repairs paused. */
export async function restore(
  bus: Bus,
  contents: Contents,
  options: RestoreOptions,
): Promise<{ droppedTokens: number }> {
  requireCapacity(bus, contents);
  const mustBeEmpty = !(await isClosed(bus)) && !options.replace;
  const check = async (): Promise<MusterError | undefined> => (mustBeEmpty ? refusalOf(bus) : undefined);
  const lock = new RestoreLock(bus);
  let refusal = await check();
  if (refusal) throw refusal;
  if (options.tokens === undefined) requireChoice(await planFor(bus, contents, options), contents);
  let droppedTokens = 0;
  try {
    await lock.begin(options.onWait);
    // Until they stood down, the services could acknowledge a write.
    refusal = await check();
    if (!refusal) {
      const plan = await planFor(bus, contents, options);
      await fill(bus, contents, plan, lock.epoch, options.onProgress);
      droppedTokens = plan.unconfirmed.filter((token) => !isFromInit(token)).length;
    }
    await lock.end();
  } catch (cause) {
    const message = `the restore broke off: ${storeError(cause).message}\nNo service uses the store until a restore has finished.`;
    throw new MusterError('unavailable', message, { cause });
  }
  if (refusal) throw refusal;
  return { droppedTokens };
}

async function planFor(bus: Bus, contents: Contents, options: RestoreOptions): Promise<TokenPlan> {
  const plan = planTokens(contents.tokens, await tokensInStore(bus), bus.context.clock.now());
  // Tokens open nothing on a NATS that lets everyone in.
  const keepsAll = options.tokens === 'keep' || (options.tokens === undefined && !bus.connection.info?.auth_required);
  return keepsAll ? { ...plan, unconfirmed: [] } : plan;
}

/** A token is soon made again. To shut out a fleet's agents is the admin's choice. */
function requireChoice({ unconfirmed }: TokenPlan, { header }: Contents): void {
  const agents = unconfirmed.filter(({ namespace }) => namespace !== '').length;
  if (agents === 0) return;
  throw new MusterError(
    'conflict',
    `the store cannot tell which of the backup's tokens and agents' credentials were revoked after ${header.created}; ` +
      'add "--tokens keep" to make them valid, and revoke those again, ' +
      `or "--tokens drop" to make new tokens and have every such agent (${agents}) join anew`,
  );
}

function requireCapacity(bus: Bus, { path, largestRecordBytes }: Contents): void {
  const needed = largestRecordBytes + HEADER_BYTES;
  if (needed <= (bus.connection.info?.max_payload ?? Infinity)) return;
  throw new MusterError('invalid', `${path} holds a record that is too large for NATS; raise max_payload to ${needed}`);
}

/** Undefined if the store is empty. */
async function refusalOf(bus: Bus): Promise<MusterError | undefined> {
  const occupants = [...(await occupantsOf(bus))].map(([sort, count]) => `${sort}: ${count}`).sort();
  if (occupants.length === 0) return undefined;
  return new MusterError(
    'conflict',
    `the store at ${bus.address} is not empty (${occupants.join(', ')}); ` +
      'check that it is the right one, and add --replace to discard what it holds',
  );
}

async function fill(
  bus: Bus,
  contents: Contents,
  plan: TokenPlan,
  epoch: string,
  onProgress: RestoreOptions['onProgress'],
): Promise<void> {
  const { path, header } = contents;
  const writer = await Appender.afterPurge(bus);
  // First, so that a restore that breaks off has not forgotten them.
  await writer.append(streams.resources.name, plan.revoked.map(recordOf));
  const leftOut = new Set([...plan.ended, ...plan.unconfirmed.map((token) => tokens.keyOf(token))]);
  const places = new Places(contents);
  let written = 0;
  const { checksum } = await readBackup(path, async ({ stream, records }) => {
    const kept = records.filter(({ key }) => !leftOut.has(key));
    places.note(stream, kept, await writer.append(stream, kept));
    onProgress((written += records.length), contents.records);
  });
  if (checksum !== contents.checksum) throw damaged(path, 'it changed while it was read');

  const reason = `restored from a backup of ${header.created}`;
  const brake = RepairBrake.encode({
    paused: true,
    since: formatTime(bus.context.clock.now()),
    by: 'muster restore',
    byDescription: '',
    reason,
  });
  const own = [...places.webhookRecords(epoch), { key: BRAKE_SUBJECT, data: brake }];
  await writer.append(
    streams.resources.name,
    own.map((record) => BackupRecord.create(record)),
  );
  for (const subscription of header.subscriptions) await patiently(bus, () => subscribe(bus, subscription, places));
}

async function subscribe(bus: Bus, saved: BackupSubscription, places: Places): Promise<void> {
  const { consumers } = bus.manager;
  const done = places.of(streams.health.name, saved.done);
  const snapshotEnd = places.of(streams.health.name, saved.snapshotEnd);
  // A worker that started meanwhile has made it anew, without its place.
  await bus.promptly(consumers.delete(streams.health.name, saved.consumer)).catch(ignoreAbsence);
  await bus.promptly(consumers.add(streams.health.name, subscriptionConfig({ ...saved, snapshotEnd, from: done + 1 })));
}

/** Each write names the one before it, so that none is lost, reordered or mixed with another writer's unnoticed. */
class Appender {
  private constructor(
    private readonly bus: Bus,
    private readonly lastSequences: Map<string, number>,
  ) {}

  /** Sequences go on from those of the discarded records, so no compare-and-set from before can succeed. */
  static async afterPurge(bus: Bus): Promise<Appender> {
    const lastSequences = new Map<string, number>();
    for (const { name } of KEPT_STREAMS) {
      await patiently(bus, async () => {
        await bus.requests.adopt(bus.manager.streams.purge(name));
        lastSequences.set(name, (await bus.promptly(bus.manager.streams.info(name))).state.last_seq);
      });
    }
    return new Appender(bus, lastSequences);
  }

  /** Returns the sequence before the first of them. */
  async append(stream: string, records: readonly BackupRecord[]): Promise<number> {
    const before = this.lastSequences.get(stream) ?? 0;
    for (let at = 0; at < records.length; at += WRITES_IN_FLIGHT) {
      this.bus.context.scope.signal.throwIfAborted();
      const some = records.slice(at, at + WRITES_IN_FLIGHT);
      const sequences = await Promise.all(
        some.map(({ key, data, deleted }, i) =>
          appendRecord(this.bus, key, deleted ? undefined : data, before + at + i, WRITE_TIMEOUT_MS),
        ),
      );
      if (sequences.some((sequence, i) => sequence !== before + at + i + 1)) {
        throw new MusterError('conflict', `something else wrote to ${stream}; stop it, and try again`);
      }
    }
    this.lastSequences.set(stream, before + records.length);
    return before;
  }
}
