import { streams as musterStreams } from '@muster/contracts';
import { isSupportedNats, OLDEST_NATS } from '@muster/platform/nats';
import { DEV_SERVER_NAME } from '../dev/settings.ts';
import { count } from '../output/print.ts';
import { size } from '../output/values.ts';
import { failing, ok, unknown, warning, type Finding } from './finding.ts';
import type { LeaseFacts, RoomFacts, ServerFacts, StreamFacts } from './survey.ts';

const list = (words: readonly string[]): string => [...new Set(words)].join(', ');

/** A lone server's name is a long random one. */
const nameSome = (some: readonly ServerFacts[], all: readonly ServerFacts[]): string =>
  all.length === 1 ? 'NATS' : `NATS on ${list(some.map(({ name }) => name))}`;

export function evaluateVersion(servers: readonly ServerFacts[]): Finding {
  const versionsOf = (some: readonly ServerFacts[]): string => list(some.map(({ version }) => version));
  const old = servers.filter(({ version }) => !isSupportedNats(version));
  if (old.length === 0) return ok('nats-version', versionsOf(servers));
  const message = `${nameSome(old, servers)} is ${versionsOf(old)}, on which Muster does not start`;
  return failing('nats-version', message, `upgrade it to ${OLDEST_NATS} or later`);
}

export function evaluateSync(servers: readonly ServerFacts[]): Finding {
  const lax = servers.filter(({ syncsAlways }) => syncsAlways === false);
  if (lax.length > 0) {
    const message = `${nameSome(lax, servers)} does not sync each write, so a loss of power can undo one`;
    return warning('nats-sync', message, 'put "sync_interval: always" in its jetstream block, and restart it');
  }
  if (servers.every(({ syncsAlways }) => syncsAlways)) return ok('nats-sync', 'each write is synced to disk');
  if (servers[0]?.name === DEV_SERVER_NAME) return ok('nats-sync', '"muster dev" has each write synced to disk');
  const cure = 'use the nats.conf from "muster init", or look for "sync_always": true in /jsz on its monitoring port';
  return unknown('nats-sync', 'NATS does not show its settings to this user', cure);
}

export function evaluateStore(streams: readonly StreamFacts[], isClustered: boolean): Finding {
  if (streams.some(({ isRestoring }) => isRestoring)) {
    return failing('store', 'a restore has not finished', 'wait for it, or run "muster restore" again');
  }
  // As in the middle of an upgrade, until health-aggregation has added the journal.
  const isFormatOne = streams.some(({ format }) => format === 1);
  const needed = Object.values(musterStreams).filter((stream) => !(isFormatOne && stream === musterStreams.journal));
  const missing = needed.filter(({ name }) => !streams.some((stream) => stream.name === name));
  if (missing.length > 0) {
    const cure = 'start the services, which make the streams, or name the NATS that they use with --nats-url';
    return failing('store', `there is no ${list(missing.map(({ name }) => name))}`, cure);
  }
  const leaderless = streams.filter(({ hasLeader }) => !hasLeader).map(({ name }) => name);
  if (leaderless.length > 0) {
    return failing('store', `no server leads ${list(leaderless)}`, 'start the NATS servers that are down');
  }
  const lagging = streams.flatMap((stream) => stream.lagging);
  if (lagging.length > 0) {
    return warning('store', `the copy on ${list(lagging)} is away or behind`, 'start that server, or see its log');
  }
  const copies = Math.min(...streams.map(({ replicas }) => replicas));
  const kept = `kept on ${count(copies, 'server')}`;
  if (!isClustered || copies >= 3) return ok('store', kept);
  return warning(
    'store',
    `${kept} of the cluster, so it stops if one does`,
    'run three NATS servers, and give no service a lower --replicas',
  );
}

/** With less room than the largest record takes, writes are refused. */
const LEAST_ROOM = 2 ** 19;
const NEARLY_FULL = 0.8;

/** Undefined if the store has room, and no server would fill up before the account does. */
export function evaluateRoom(
  { used, limit, isRefusing }: RoomFacts,
  servers: readonly ServerFacts[],
): Finding | undefined {
  const cure = 'free space with "muster trim", or raise the limit in nats.conf and reload NATS';
  if (isRefusing || (limit > 0 && limit - used < Math.min(LEAST_ROOM, limit / 100))) {
    return failing('store', `it is full at ${size(used)}, so no change is stored`, cure);
  }
  const small = servers.filter(({ capacity = Infinity }) => servers.length > 1 && (limit < 0 || capacity < limit / 3));
  if (small.length > 0) {
    const message = `${nameSome(small, servers)} can fill up before the account does, which damages its copy`;
    return warning(
      'store',
      message,
      "give it more disk, or set the account's max_file below three times its max_file_store",
    );
  }
  const most = limit > 0 ? limit : (servers[0]?.capacity ?? Infinity);
  return used > NEARLY_FULL * most ? warning('store', `it holds ${size(used)} of ${size(most)}`, cure) : undefined;
}

interface Role {
  /** What is lost without it. */
  readonly loss: string;
  /** Without a `core` service nothing works; a `bridge` is missed only if it was there before. */
  readonly need: 'core' | 'optional' | 'bridge';
  readonly isLeaderless?: boolean;
}

/** The gateway is not here, since it is asked over HTTP. */
const ROLES: Readonly<Record<string, Role>> = {
  registration: { need: 'core', loss: 'no agent can join' },
  'health-aggregation': { need: 'core', loss: "no workload's health changes" },
  membership: { need: 'core', loss: 'no namespace joins or leaves a mesh' },
  auth: { need: 'core', loss: 'no agent or subscriber can connect' },
  remediation: { need: 'optional', loss: 'nothing is repaired' },
  incidents: { need: 'optional', loss: 'no incident is opened, so nobody is paged' },
  notifier: { need: 'optional', loss: 'no webhook gets events' },
  prober: { need: 'bridge', loss: 'no workload with probeFrom is checked', isLeaderless: true },
  router: { need: 'optional', loss: 'no traffic is routed', isLeaderless: true },
  dns: { need: 'optional', loss: 'no DNS query is answered', isLeaderless: true },
  'consul-api': { need: 'bridge', loss: "Consul's clients get no answer", isLeaderless: true },
  xds: { need: 'bridge', loss: 'xDS clients hear of no change', isLeaderless: true },
  'kube-bridge': { need: 'bridge', loss: 'Kubernetes is not kept in step' },
  'consul-bridge': { need: 'bridge', loss: "Consul's catalog is not kept in step" },
};

export interface ServiceFacts {
  /** A service's name for each replica that is connected. */
  readonly replicas: readonly string[];
  readonly leases: readonly LeaseFacts[];
  readonly hasCredentials: boolean;
}

function evaluateService(name: string, role: Role, replicas: number, leases: readonly LeaseFacts[]): Finding {
  const flag = role.need === 'core' ? failing : warning;
  if (replicas === 0) {
    const start = `start "muster serve ${name}"${name === 'router' ? ', which needs HAProxy' : ''}`;
    const cure = `${role.need === 'core' ? '' : 'if you use it, '}${start}; if it runs, its log says why it is not connected`;
    return flag(name, `not running, so ${role.loss}`, cure);
  }
  const connected = `${count(replicas, 'replica')} connected`;
  if (role.isLeaderless) return ok(name, connected);
  const electionKeys = (isRenewed: boolean): string[] =>
    leases.filter((lease) => lease.isRenewed === isRenewed).map(({ electionKey }) => electionKey);
  const [led, abandoned] = [electionKeys(true), electionKeys(false)];
  if (led.length === 0) {
    const cure = 'it is still reading the store, hangs, or cannot write; see its log and its /healthz/ready';
    return flag(name, `${connected}, but none leads, so ${role.loss}`, cure);
  }
  if (abandoned.length > 0) {
    return warning(name, `none leads for ${list(abandoned)}`, 'start the bridge there, unless it is retired');
  }
  return ok(name, role.need === 'bridge' ? `${connected}, leading for ${list(led)}` : `${connected}, one leading`);
}

export function evaluateServices({ replicas, leases, hasCredentials }: ServiceFacts): Finding[] {
  return Object.entries(ROLES).flatMap(([name, role]) => {
    const connected = replicas.filter((service) => service === name).length;
    const own = leases.filter(({ service }) => service === name);
    const isUnused = role.need === 'bridge' ? connected + own.length === 0 : name === 'auth' && !hasCredentials;
    return isUnused ? [] : evaluateService(name, role, connected, own);
  });
}
