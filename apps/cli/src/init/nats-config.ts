import { isIPv6 } from 'node:net';
import { streams } from '@muster/contracts';
import {
  ACCOUNTS,
  ADMIN_USER,
  adminRights,
  READER_API_PREFIX,
  SERVER_REPORTS,
  serviceRights,
} from '@muster/platform/credentials';
import type { Login } from '@muster/platform/nats';

const ROUTE_PORT = 6222;

export interface NatsFacts {
  /** Each service's user is its name. The admin is among them. */
  readonly services: readonly Login[];
  readonly callout: Login;
  readonly system: Login;
  readonly issuer: string;
  /** The hosts of its cluster, and how they sign in to each other. */
  readonly peers: readonly string[];
  readonly route: Login;
  readonly storeBytes: number | undefined;
  /** Where NATS finds its certificate and key. Without it, the bus has no TLS. */
  readonly tlsFolder: string | undefined;
}

function serviceUser(login: Login): object {
  const { publish, subscribe, answers } = login.user === ADMIN_USER ? adminRights() : serviceRights(login.user);
  return {
    ...login,
    permissions: {
      publish: { allow: publish },
      subscribe: { allow: subscribe },
      ...(answers && { allow_responses: { max: 1, expires: '1h' } }),
    },
  };
}

const tlsIn = (folder: string): object => ({
  cert_file: `${folder}/tls.crt`,
  key_file: `${folder}/tls.key`,
  timeout: 10,
});

function clusterOf({ peers, route, tlsFolder }: NatsFacts): object {
  const urlOf = (host: string): string =>
    `nats://${route.user}:${route.password}@${isIPv6(host) ? `[${host}]` : host}:${ROUTE_PORT}`;
  return {
    name: 'muster',
    port: ROUTE_PORT,
    authorization: route,
    routes: peers.map(urlOf),
    // A server that is cut off must notice in time for its agents to move to another within their leases.
    ping_interval: '1s',
    ping_max: 2,
    ...(tlsFolder !== undefined && { tls: { ...tlsIn(tlsFolder), ca_file: `${tlsFolder}/ca.crt` } }),
  };
}

/** NATS reads JSON as its own format, and JSON's quotes keep a `$` from being taken for a variable. */
export function natsConfig(facts: NatsFacts): string {
  const { services, callout, system, issuer, peers, storeBytes, tlsFolder } = facts;
  const stream = streams.health.name;
  const shared = [
    { subject: `$JS.API.CONSUMER.INFO.${stream}.*` },
    { subject: `$JS.API.CONSUMER.MSG.NEXT.${stream}.*`, response_type: 'stream' },
    { subject: `$JS.ACK.${stream}.>` },
  ];
  const config = {
    jetstream: { sync_interval: 'always' },
    ...(tlsFolder !== undefined && { tls: tlsIn(tlsFolder) }),
    ...(peers.length > 0 && { cluster: clusterOf(facts) }),
    accounts: {
      [ACCOUNTS.muster]: {
        jetstream: storeBytes === undefined ? 'enabled' : { max_file: storeBytes },
        users: services.map(serviceUser),
        imports: [{ service: { account: ACCOUNTS.system, subject: SERVER_REPORTS.jetStream } }],
        exports: shared.map(({ subject, ...more }) => ({
          service: subject,
          accounts: [ACCOUNTS.subscribers],
          ...more,
        })),
      },
      [ACCOUNTS.subscribers]: {
        imports: shared.map(({ subject }) => ({
          service: { account: ACCOUNTS.muster, subject },
          to: subject.replace('$JS.API', READER_API_PREFIX),
        })),
      },
      [ACCOUNTS.callout]: { users: [callout] },
      [ACCOUNTS.system]: {
        exports: [{ service: SERVER_REPORTS.jetStream, accounts: [ACCOUNTS.muster], response_type: 'stream' }],
        users: [
          {
            ...system,
            permissions: {
              publish: { allow: ['$SYS.REQ.SERVER.*.CONNZ', '$SYS.REQ.SERVER.*.KICK'] },
              subscribe: { allow: ['_INBOX.>'] },
            },
          },
        ],
      },
    },
    system_account: ACCOUNTS.system,
    authorization: {
      // After a restart, agents that are back before the auth service wait this long for an answer that never comes.
      // With less, a busy host is turned away before it has sent its credentials.
      timeout: 3,
      auth_callout: {
        issuer,
        account: ACCOUNTS.callout,
        auth_users: [callout, system, ...services].map(({ user }) => user),
      },
    },
  };
  const entries = Object.entries(config).map(([name, value]) => `${name}: ${JSON.stringify(value, null, 2)}\n`);
  return `# Written by "muster init". It holds passwords.\n${entries.join('')}`;
}
