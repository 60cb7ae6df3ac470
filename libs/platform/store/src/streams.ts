import { createHash, randomBytes } from 'node:crypto';
import { STORE_FORMAT, type StreamDefinition } from '@muster/contracts';
import { messageOf, MusterError } from '@muster/contracts/core';
import { isSupportedNats, OLDEST_NATS, type Bus } from '@muster/platform/nats';
import { JetStreamApiCodes, JetStreamApiError, type StreamConfig, type StreamInfo } from '@nats-io/jetstream';

export const EPOCH = 'muster.epoch';
/** Set for as long as the stream holds only a part of a backup. */
export const RESTORING = 'muster.restoring';
const FORMAT = 'muster.format';
const TAKES_BATCHES: Partial<StreamConfig> = { allow_atomic: true };
const NAME_IN_USE = 10058;

export interface StreamState {
  /** Changes when the stream is created, rewound or restored. Sequences compare only within an epoch. */
  readonly epoch: string;
  readonly lastSequence: number;
  readonly bytes: number;
}

/** No retry can help: the process must stop and say why. */
export class UnusableStoreError extends MusterError {
  override readonly name = 'UnusableStoreError';

  constructor(message: string) {
    super('invalid', message);
  }
}

export class RestoringError extends MusterError {
  override readonly name = 'RestoringError';

  constructor() {
    super('conflict', 'a restore of the store has not finished; wait for it, or run "muster restore" again');
  }
}

export const storeError = (cause: unknown): MusterError =>
  cause instanceof MusterError
    ? cause
    : new MusterError('unavailable', `JetStream failed (${messageOf(cause)}); check on NATS`, { cause });

const hasApiCode = (error: unknown, code: number): boolean => error instanceof JetStreamApiError && error.code === code;

/** Creates the stream if it is missing, and gives it more replicas if it has too few. */
export async function openStream(bus: Bus, stream: StreamDefinition): Promise<StreamState> {
  const version = bus.connection.info?.version ?? OLDEST_NATS;
  if (!isSupportedNats(version)) {
    throw new UnusableStoreError(
      `NATS at ${bus.address} is ${version}, and Muster needs ${OLDEST_NATS} or later; upgrade it, which keeps its data`,
    );
  }
  if (bus.replicas > 1 && !bus.isClustered) {
    throw new UnusableStoreError(
      `--replicas ${bus.replicas} needs a cluster, and NATS at ${bus.address} is a lone server; leave the flag out`,
    );
  }
  const info = await bus
    .insist(({ streams }) => streams.info(stream.name))
    .catch((error: unknown) => {
      if (hasApiCode(error, JetStreamApiCodes.StreamNotFound)) return bus.promptly(create(bus, stream));
      throw error;
    });
  // Without a leader any replica may answer, and one that is behind would pass for a rewound store.
  if (bus.isClustered && !info.cluster?.leader) {
    throw new MusterError('unavailable', `the stream ${stream.name} has no leader; check on the NATS servers`);
  }
  const state = stateOf(info);
  if (info.config.num_replicas < bus.replicas && !bus.isReader) raiseReplicas(bus, stream);
  // A store that was made on an older NATS lacks this. Until it has taken effect batches are refused, and their writes go one by one.
  if (!bus.isClustered && !info.config.allow_atomic && !bus.isReader)
    bus.manager.streams.update(stream.name, TAKES_BATCHES).catch(() => undefined);
  return state;
}

/** The store is of use meanwhile. Each watch opens its stream every few seconds, so a failure is tried again. */
function raiseReplicas(bus: Bus, { name }: StreamDefinition): void {
  const { replicas, context } = bus;
  bus.manager.streams.update(name, { num_replicas: replicas }).then(
    () => context.log.info({ stream: name, replicas }, 'gave a stream more replicas'),
    (error: unknown) =>
      context.log.warn({ stream: name, replicas, reason: messageOf(error) }, 'cannot give a stream more replicas'),
  );
}

/** Everyone who notices the same rewind derives the same epoch, so they need not agree on who starts it. */
export async function startNextEpoch(bus: Bus, stream: StreamDefinition, epoch: string): Promise<StreamState> {
  const { config } = await bus.manager.streams.info(stream.name);
  const next = createHash('sha256').update(epoch).digest('hex').slice(0, 8);
  return stateOf(await bus.manager.streams.update(stream.name, { metadata: { ...config.metadata, [EPOCH]: next } }));
}

async function create(bus: Bus, { name, subjects, history }: StreamDefinition): Promise<StreamInfo> {
  if (bus.isReader) throw new MusterError('unavailable', `there is no stream ${name} yet; start health-aggregation`);
  const metadata = { [EPOCH]: randomBytes(4).toString('hex'), [FORMAT]: String(STORE_FORMAT) };
  try {
    return await bus.manager.streams.add({
      name,
      subjects: [...subjects],
      max_msgs_per_subject: history,
      num_replicas: bus.replicas,
      metadata,
      ...(!bus.isClustered && TAKES_BATCHES),
    });
  } catch (error) {
    if (hasApiCode(error, NAME_IN_USE)) return bus.manager.streams.info(name);
    throw error;
  }
}

function stateOf({ config, state }: StreamInfo): StreamState {
  const { [EPOCH]: epoch, [FORMAT]: format } = config.metadata ?? {};
  if (epoch === undefined || format === undefined) {
    throw new UnusableStoreError(
      `the stream ${config.name} was not made by Muster; delete it, or use another NATS account`,
    );
  }
  if (Number(format) !== STORE_FORMAT) {
    throw new UnusableStoreError(
      `the stream ${config.name} has format ${format} and this release reads format ${STORE_FORMAT}; upgrade Muster`,
    );
  }
  if (config.metadata?.[RESTORING] !== undefined) throw new RestoringError();
  return { epoch, lastSequence: state.last_seq, bytes: state.bytes };
}
