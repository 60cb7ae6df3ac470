import { setTimeout as sleep } from 'node:timers/promises';
import {
  apiCalls,
  Failure,
  fromToken,
  inboxPrefix,
  LeaderLease,
  leaseSubject,
  splitClientName,
  streams,
} from '@muster/contracts';
import { SECOND } from '@muster/contracts/core';
import { ADMIN_USER, SERVER_REPORTS } from '@muster/platform/credentials';
import { gatherReports } from '@muster/platform/nats';
import { FORMAT, RESTORING, StoreFullError } from '@muster/platform/store';
import { JetStreamApiCodes, JetStreamApiError, jetstreamManager, type JetStreamManager } from '@nats-io/jetstream';
import type { NatsConnection } from '@nats-io/transport-node';

const ANSWER_MS = 5 * SECOND;
/** Time for a standby to take over from a leader that has just died. */
const TAKEOVER_MS = 5 * SECOND;
const PING_MS = 2 * SECOND;
const POLL_MS = 100;

export interface ServerFacts {
  readonly name: string;
  /** Undefined if this user may not see the server's settings. */
  readonly syncsAlways: boolean | undefined;
  readonly version: string;
  /** The most that it stores, in bytes, if this user may see that. */
  readonly capacity?: number;
}

export interface StreamFacts {
  readonly name: string;
  readonly replicas: number;
  readonly hasLeader: boolean;
  /** The servers whose copies are away or behind. */
  readonly lagging: readonly string[];
  readonly isRestoring: boolean;
  readonly format: number;
}

export interface RoomFacts {
  /** Bytes, over all replicas. */
  readonly used: number;
  /** The account's, which is negative if it has none. */
  readonly limit: number;
  /** Whether NATS refuses even a service's lease, as it does at a server's own limit. */
  readonly isRefusing: boolean;
}

export interface LeaseFacts {
  readonly service: string;
  /** What it leads, if the service has a leader for each of something. */
  readonly electionKey: string;
  readonly isRenewed: boolean;
}

export async function surveyServers(connection: NatsConnection): Promise<ServerFacts[]> {
  const reports = await gatherReports(connection, SERVER_REPORTS.jetStream, {});
  if (reports.length > 0) {
    return reports
      .map(({ server, data }) => ({
        name: server.name,
        version: server.ver,
        syncsAlways: !!data?.config?.sync_always,
        capacity: data?.config?.max_storage,
      }))
      .sort((a, b) => a.name.localeCompare(b.name));
  }
  const { server_name: name = '', version = '' } = connection.info ?? {};
  return [{ name, version, syncsAlways: undefined }];
}

/** A service's name for each of its replicas that is connected. Undefined if NATS does not tell. */
export async function surveyReplicas(connection: NatsConnection): Promise<string[] | undefined> {
  // Only a service has such an inbox, so the answer stays small however many agents there are.
  const reports = await gatherReports(connection, SERVER_REPORTS.connections, {
    filter_subject: `${inboxPrefix('_')}.>`,
  });
  if (reports.length === 0) return undefined;
  return reports
    .flatMap(({ data }) => data?.connections ?? [])
    .map(({ name = '' }) => splitClientName(name.replace(/^muster /, '')).service);
}

const manage = (connection: NatsConnection): Promise<JetStreamManager> =>
  jetstreamManager(connection, { checkAPI: false, timeout: ANSWER_MS });

function unlessMissing(error: unknown): undefined {
  if (error instanceof JetStreamApiError && error.code === JetStreamApiCodes.StreamNotFound) return undefined;
  throw error;
}

/** Those of Muster's streams that exist. */
export async function surveyStreams(connection: NatsConnection): Promise<StreamFacts[]> {
  const manager = await manage(connection);
  const asked = Object.values(streams).map(({ name }) => manager.streams.info(name).catch(unlessMissing));
  return (await Promise.all(asked))
    .filter((info) => info !== undefined)
    .map(({ config, cluster }) => ({
      name: config.name,
      replicas: config.num_replicas,
      hasLeader: !connection.info?.cluster || Boolean(cluster?.leader),
      lagging: (cluster?.replicas ?? []).filter(({ current, offline }) => offline || !current).map(({ name }) => name),
      isRestoring: config.metadata?.[RESTORING] !== undefined,
      format: Number(config.metadata?.[FORMAT]),
    }));
}

export async function surveyRoom(connection: NatsConnection): Promise<RoomFacts> {
  const { storage, limits } = await (await manage(connection)).getAccountInfo();
  const subject = `muster.v1.api._.${ADMIN_USER}.${apiCalls.pingRegistration.method}`;
  const answer = await connection.request(subject, undefined, { timeout: PING_MS }).catch(() => undefined);
  const isRefusing = answer !== undefined && Failure.decode(answer.data).message === new StoreFullError().message;
  return { used: storage, limit: limits.max_storage, isRefusing };
}

/**
 * The leases that someone holds. A leader is known by its lease being written again, so no clock is trusted. Only
 * services that are `connected` are waited for.
 */
export async function surveyLeases(connection: NatsConnection, connected: readonly string[]): Promise<LeaseFacts[]> {
  const manager = await manage(connection);
  const { name: stream } = streams.leases;
  const info = await manager.streams.info(stream, { subjects_filter: leaseSubject('>') }).catch(unlessMissing);
  const deadline = performance.now() + TAKEOVER_MS;

  async function follow(subject: string): Promise<LeaseFacts[]> {
    const [service = '', electionKey = ''] = subject.slice(leaseSubject('').length).split('.').map(fromToken);
    const first = await manager.streams.getMessage(stream, { last_by_subj: subject });
    let last = first;
    while (connected.includes(service) && last?.seq === first?.seq && performance.now() < deadline) {
      await sleep(POLL_MS);
      last = await manager.streams.getMessage(stream, { last_by_subj: subject });
    }
    if (!last || LeaderLease.decode(last.data).holder === '') return [];
    return [{ service, electionKey, isRenewed: last.seq !== first?.seq }];
  }
  return (await Promise.all(Object.keys(info?.state.subjects ?? {}).map(follow))).flat();
}
