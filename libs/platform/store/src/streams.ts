import { createHash, randomBytes } from 'node:crypto';
import { STORE_FORMAT, type StreamDefinition } from '@muster/contracts';
import { messageOf, MusterError } from '@muster/contracts/core';
import { isSupportedNats, missingRight, OLDEST_NATS, type Bus } from '@muster/platform/nats';
import { JetStreamApiCodes, JetStreamApiError, type StreamConfig, type StreamInfo } from '@nats-io/jetstream';

export const EPOCH = 'muster.epoch';
/** Set for as long as the stream holds only a part of a backup. */
export const RESTORING = 'muster.restoring';
export const FORMAT = 'muster.format';
const NAME_IN_USE = 10058;
const TOO_FEW_SERVERS = 10005;
const CLUSTER_REPLICAS = 3;
/** NATS's own 1,000 could all be taken by users' subscriptions, and a service that starts then would be locked out. */
const MOST_CONSUMERS = 1_000_000;

export interface StreamState {
  /** Changes when the stream is created, rewound or restored. Sequences compare only within an epoch. */
  readonly epoch: string;
  readonly createdAt: number;
  readonly format: number;
  readonly lastSequence: number;
  readonly bytes: number;
  readonly metadata: Readonly<Record<string, string>>;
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

export class StoreFullError extends MusterError {
  override readonly name = 'StoreFullError';

  constructor() {
    super('unavailable', 'the store is full; free space with "muster trim", or raise the limit of NATS and reload it');
  }
}

export const storeError = (cause: unknown): MusterError =>
  cause instanceof MusterError
    ? cause
    : new MusterError('unavailable', missingRight(cause) ?? `JetStream failed (${messageOf(cause)}); check on NATS`, {
        cause,
      });

const hasApiCode = (error: unknown, code: number): boolean => error instanceof JetStreamApiError && error.code === code;

/** Asks the stream's leader. With a filter, it also lists the keys under that. */
export const streamInfo = (bus: Bus, { name }: StreamDefinition, filter?: string): Promise<StreamInfo> =>
  bus.promptly(bus.manager.streams.info(name, { subjects_filter: filter })).catch((error: unknown) => {
    throw storeError(error);
  });

/** A longer history, or an endless one, that an admin has given the stream stays. */
const settingsOf = ({ history }: StreamDefinition, kept = history): Partial<StreamConfig> => ({
  max_msgs_per_subject: kept < 0 ? kept : Math.max(kept, history),
  max_consumers: MOST_CONSUMERS,
  allow_direct: true,
  allow_atomic: true,
});

const replicasOn = (bus: Bus): number => bus.replicas ?? (bus.isClustered ? CLUSTER_REPLICAS : 1);

/** Creates the stream if it is missing, and brings its settings and replicas up to what they should be. */
export async function openStream(bus: Bus, stream: StreamDefinition): Promise<StreamState> {
  const version = bus.connection.info?.version ?? OLDEST_NATS;
  if (!isSupportedNats(version)) {
    throw new UnusableStoreError(
      `NATS at ${bus.address} is ${version}, and Muster needs ${OLDEST_NATS} or later; upgrade it, which keeps its data`,
    );
  }
  if (replicasOn(bus) > 1 && !bus.isClustered) {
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
  if (bus.isReader) return state;
  const settings = settingsOf(stream, info.config.max_msgs_per_subject);
  if (Object.entries(settings).some(([name, value]) => info.config[name as keyof StreamConfig] !== value)) {
    await bus.promptly(bus.manager.streams.update(stream.name, settings));
  }
  if (info.config.num_replicas < replicasOn(bus)) raiseReplicas(bus, stream);
  return state;
}

/** The store is of use meanwhile. Each watch and election opens its stream every few seconds, so a failure is tried again. */
function raiseReplicas(bus: Bus, { name }: StreamDefinition): void {
  const { log } = bus.context;
  const facts = { stream: name, replicas: replicasOn(bus) };
  // A cluster of two never has room for the default.
  const level = bus.replicas === undefined ? 'debug' : 'warn';
  bus.manager.streams.update(name, { num_replicas: facts.replicas }).then(
    () => log.info(facts, 'gave a stream more replicas'),
    (error: unknown) => log[level]({ ...facts, reason: messageOf(error) }, 'cannot give a stream more replicas'),
  );
}

type Metadata = StreamState['metadata'];

export async function editMetadata(
  bus: Bus,
  { name }: StreamDefinition,
  edit: (metadata: Metadata) => Metadata,
): Promise<StreamInfo> {
  const { config } = await bus.promptly(bus.manager.streams.info(name));
  return bus.promptly(bus.manager.streams.update(name, { metadata: edit(config.metadata ?? {}) }));
}

/** Everyone who notices the same rewind derives the same epoch, so they need not agree on who starts it. */
export async function startNextEpoch(bus: Bus, stream: StreamDefinition, epoch: string): Promise<StreamState> {
  const next = createHash('sha256').update(epoch).digest('hex').slice(0, 8);
  return stateOf(await editMetadata(bus, stream, (metadata) => ({ ...metadata, [EPOCH]: next })));
}

async function create(bus: Bus, stream: StreamDefinition, replicas = replicasOn(bus)): Promise<StreamInfo> {
  const { name, subjects } = stream;
  if (bus.isReader) throw new MusterError('unavailable', `there is no stream ${name} yet; start health-aggregation`);
  const metadata = { [EPOCH]: randomBytes(4).toString('hex'), [FORMAT]: String(STORE_FORMAT) };
  const config = { ...settingsOf(stream), name, subjects: [...subjects], num_replicas: replicas, metadata };
  try {
    return await bus.manager.streams.add(config);
  } catch (error) {
    if (hasApiCode(error, NAME_IN_USE)) return bus.manager.streams.info(name);
    // It gets its other replicas once there are servers for them.
    if (hasApiCode(error, TOO_FEW_SERVERS) && bus.replicas === undefined && replicas > 1)
      return create(bus, stream, replicas - 1);
    throw error;
  }
}

export const isReadableFormat = (format: number): boolean => format >= 1 && format <= STORE_FORMAT;

function stateOf({ config, state, created }: StreamInfo): StreamState {
  const { [EPOCH]: epoch, [FORMAT]: format } = config.metadata ?? {};
  if (epoch === undefined || format === undefined) {
    throw new UnusableStoreError(
      `the stream ${config.name} was not made by Muster; delete it, or use another NATS account`,
    );
  }
  if (!isReadableFormat(Number(format))) {
    throw new UnusableStoreError(
      `the stream ${config.name} has format ${format} and this release reads up to format ${STORE_FORMAT}; upgrade Muster`,
    );
  }
  if (config.metadata?.[RESTORING] !== undefined) throw new RestoringError();
  const { last_seq: lastSequence, bytes } = state;
  return {
    epoch,
    createdAt: Date.parse(created),
    format: Number(format),
    lastSequence,
    bytes,
    metadata: config.metadata ?? {},
  };
}
