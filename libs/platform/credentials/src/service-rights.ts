import {
  allKinds,
  apiCalls,
  auditLog,
  BRIDGES,
  callsTo,
  clientName,
  commands,
  coverage,
  exportProblemSubject,
  healthEvents,
  identityTokens,
  inboxPrefix,
  JOURNAL_SUBJECT,
  leaseSubject,
  presenceSubject,
  PROBER,
  proberCalls,
  refusedEvents,
  repairBrake,
  serviceTotals,
  splitClientName,
  streams,
  subscriptionProgress,
  tokens,
  uptimes,
  watchedAgents,
  webhookProgress,
  type Call,
  type Collection,
  type Kind,
} from '@muster/contracts';
import { ADMIN_USER, SERVER_REPORTS, type Rights } from './rights.ts';

type AnyCall = Call<unknown, unknown>;

interface Needs {
  /** Besides the kinds that name it as their service. */
  readonly writes?: readonly Pick<Collection<unknown>, 'prefix' | 'stream'>[];
  readonly calls?: readonly AnyCall[];
  /** Subjects that none of the above covers. */
  readonly publish?: readonly string[];
  readonly subscribe?: readonly string[];
  /** It has no leader. */
  readonly isStateless?: boolean;
  /** It faces a network that may be hostile, so it may not even make or change a stream. */
  readonly isExposed?: boolean;
}

const toWrite = (list: readonly Kind[]): AnyCall[] =>
  list.flatMap((kind) => [apiCalls.apply(kind), apiCalls.delete(kind)]);
const HEALTH = streams.health.name;
const TO_MANAGE_CONSUMERS = [
  ...['INFO', 'DELETE', 'MSG.NEXT', 'RESET'].map((verb) => `$JS.API.CONSUMER.${verb}.${HEALTH}.*`),
  `$JS.API.CONSUMER.LIST.${HEALTH}`,
  `$JS.ACK.${HEALTH}.>`,
  ...['INFO', 'CREATE', 'UPDATE', 'MSG.GET'].map(
    (verb) => `$JS.API.STREAM.${verb}.${subscriptionProgress.stream.name}`,
  ),
];
const TO_READ_LEASES = ['INFO', 'MSG.GET'].map((verb) => `$JS.API.STREAM.${verb}.${streams.leases.name}`);

const OUTPUT: Needs = { isStateless: true, isExposed: true, calls: [apiCalls.outputProgress] };

const NEEDS: Readonly<Record<string, Needs>> = {
  auth: { writes: [tokens], calls: [apiCalls.lease], publish: [`$JS.API.CONSUMER.LIST.${HEALTH}`] },
  registration: { calls: [commands.directive, commands.dismiss] },
  'health-aggregation': {
    writes: [healthEvents, serviceTotals, watchedAgents],
    publish: [
      JOURNAL_SUBJECT,
      `$JS.API.STREAM.PURGE.${streams.journal.name}`,
      `$JS.API.CONSUMER.LIST.${HEALTH}`,
      `$JS.API.CONSUMER.INFO.${HEALTH}.*`,
    ],
    calls: [apiCalls.release, apiCalls.pingRegistration, commands.directive, commands.setTtlCheck, commands.ping],
  },
  membership: {},
  remediation: {
    writes: [repairBrake],
    calls: [apiCalls.confirm, apiCalls.release, commands.runAction],
    publish: ['muster.v1.api._.remediation.bridge.>', SERVER_REPORTS.jetStream],
  },
  incidents: { writes: [uptimes, coverage] },
  notifier: { writes: [webhookProgress, refusedEvents] },
  gateway: {
    isStateless: true,
    writes: [subscriptionProgress, auditLog],
    calls: [
      ...toWrite(allKinds),
      apiCalls.setCheck,
      apiCalls.resumeSilent,
      apiCalls.setBrake,
      apiCalls.retryRepairs,
      apiCalls.enableWebhook,
      apiCalls.resendEvents,
      apiCalls.discardEvents,
      apiCalls.putToken,
      apiCalls.revokeToken,
      commands.runChecks,
    ],
    publish: [...TO_MANAGE_CONSUMERS, ...TO_READ_LEASES],
  },
  router: OUTPUT,
  dns: OUTPUT,
  'consul-api': OUTPUT,
  xds: OUTPUT,
};

/** The services that answer a bridge's calls see to it that it writes only its own cluster's objects. */
const bridgeNeeds = (cluster: string): Readonly<Record<string, Needs>> => ({
  'kube-bridge': {
    calls: [...toWrite(allKinds.filter(({ appliable }) => appliable)), apiCalls.setCheck, apiCalls.failStep],
    subscribe: [`muster.v1.api.*.*.bridge.${cluster}.>`],
  },
  'consul-bridge': { publish: [exportProblemSubject('*', '*', clientName('consul-bridge', cluster))] },
});

export const SERVICE_NAMES: readonly string[] = [...Object.keys(NEEDS), PROBER, ...BRIDGES];

/** All who have a password, where these clusters have bridges and these locations probers. */
export const clientNames = (clusters: readonly string[], locations: readonly string[]): string[] => [
  ...Object.keys(NEEDS),
  ...locations.map((location) => clientName(PROBER, location)),
  ...clusters.flatMap((cluster) => BRIDGES.map((bridge) => clientName(bridge, cluster))),
  ADMIN_USER,
];

/** What one service may do on the bus. It follows from the contracts: who writes each kind, and who answers each call. */
export function serviceRights(client: string): Rights {
  const { service, cluster } = splitClientName(client);
  const isBridge = cluster !== undefined;
  const own = identityTokens({ namespace: '', name: client });
  // A prober may run in a network that is not the operator's, so it reads nothing of the store.
  if (service === PROBER) {
    const publish = Object.values(proberCalls).map(({ method }) => `muster.v1.api.${own}.${method}`);
    return { publish, subscribe: [`${inboxPrefix(own)}.>`], answers: false };
  }
  const needs = (isBridge ? bridgeNeeds(cluster) : NEEDS)[service];
  const { writes = [], calls = [], publish = [], subscribe = [], isStateless, isExposed } = needs ?? {};
  const written = [...allKinds.filter((kind) => kind.service === service), ...writes];
  const served = callsTo(service);
  const used = Object.values(streams).filter((stream) => stream !== streams.leases || !isStateless);
  const verbs = [
    'STREAM.INFO',
    'STREAM.MSG.GET',
    ...(isBridge ? [] : ['DIRECT.GET']),
    'CONSUMER.CREATE',
    ...(isExposed || isBridge ? [] : ['STREAM.CREATE', 'STREAM.UPDATE']),
  ];
  return {
    publish: [
      ...written.map(({ prefix }) => `${prefix}>`),
      ...new Set(written.map(({ stream }) => `$JS.API.STREAM.PURGE.${stream.name}`)),
      ...(isStateless ? [] : [leaseSubject(client), presenceSubject(client, '*')]),
      ...used.flatMap(({ name }) => [
        ...verbs.map((verb) => `$JS.API.${verb}.${name}`),
        `$JS.API.CONSUMER.CREATE.${name}.>`,
        `$JS.FC.${name}.>`,
      ]),
      ...calls.map(({ family, method }) => `muster.v1.${family}.${family === 'command' ? '*.*' : own}.${method}`),
      ...publish,
    ],
    subscribe: [
      `${inboxPrefix(own)}.>`,
      ...(isStateless ? [] : [presenceSubject(client, '*')]),
      ...served.map(({ family, method }) => `muster.v1.${family}.*.*.${method}`),
      ...subscribe,
    ],
    answers: served.length + subscribe.length > 0,
  };
}
