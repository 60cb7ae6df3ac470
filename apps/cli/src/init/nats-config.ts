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
import { natsSettings } from '@muster/platform/nats-server';
import { hostAndPort } from '@muster/platform/runtime';
import { formatEntries } from './config-entries.ts';

const ROUTE_PORT = 6222;
const CLIENT_FILES = { cert_file: 'tls.crt', key_file: 'tls.key' };
export const ROUTE_FILES = { cert_file: 'route.crt', key_file: 'route.key', ca_file: 'route-ca.crt' };

interface AccessFacts {
  /** Each service's user is its name. The admin is among them. */
  readonly services: readonly Login[];
  readonly callout: Login;
  readonly system: Login;
  readonly issuer: string;
  readonly storeBytes: number | undefined;
}

interface NatsFacts extends AccessFacts {
  /** The hosts of its cluster, and how they sign in to each other. */
  readonly peers: readonly string[];
  readonly route: Login;
  /** Where NATS finds its certificate and key. Without it, the bus has no TLS. */
  readonly tlsFolder: string | undefined;
}

function serviceUser(login: Login): Login & { permissions: object } {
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

const systemUser = (login: Login): Login & { permissions: object } => ({
  ...login,
  permissions: {
    publish: { allow: ['$SYS.REQ.SERVER.*.CONNZ', '$SYS.REQ.SERVER.*.KICK'] },
    subscribe: { allow: ['_INBOX.>'] },
  },
});

const tlsIn = (folder: string, files: Readonly<Record<string, string>>): object => ({
  ...Object.fromEntries(Object.entries(files).map(([setting, file]) => [setting, `${folder}/${file}`])),
  timeout: 10,
});

/** What a cluster needs, whichever its servers are. */
export const routeSettings = (tlsFolder: string | undefined): object => ({
  // A server that is cut off must notice in time for its agents to move to another within their leases.
  ping_interval: '1s',
  ping_max: 2,
  ...(tlsFolder !== undefined && { tls: tlsIn(tlsFolder, ROUTE_FILES) }),
});

export const routeUrl = ({ user, password }: Login, host: string): string =>
  `nats://${user}:${password}@${hostAndPort(host, ROUTE_PORT)}`;

function clusterOf({ peers, route, tlsFolder }: NatsFacts): object {
  return {
    name: 'muster',
    port: ROUTE_PORT,
    authorization: route,
    routes: peers.map((host) => routeUrl(route, host)),
    ...routeSettings(tlsFolder),
  };
}

export interface AccessSettings {
  readonly accounts: Readonly<
    Record<string, { readonly users?: readonly Login[]; readonly [setting: string]: unknown }>
  >;
  readonly system_account: string;
  readonly authorization: {
    readonly timeout: number;
    readonly auth_callout: {
      readonly issuer: string;
      readonly account: string;
      readonly auth_users: readonly string[];
    };
  };
}

/** Who may connect, and with which rights. */
export function accessSettings({ services, callout, system, issuer, storeBytes }: AccessFacts): AccessSettings {
  const stream = streams.health.name;
  const shared = [
    { subject: `$JS.API.CONSUMER.INFO.${stream}.*` },
    { subject: `$JS.API.CONSUMER.MSG.NEXT.${stream}.*`, response_type: 'stream' },
    { subject: `$JS.ACK.${stream}.>` },
  ];
  return {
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
        users: [systemUser(system)],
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
}

export function natsConfig(facts: NatsFacts): string {
  const { peers, tlsFolder } = facts;
  const config = {
    ...natsSettings(),
    ...(tlsFolder !== undefined && { tls: tlsIn(tlsFolder, CLIENT_FILES) }),
    ...(peers.length > 0 && { cluster: clusterOf(facts) }),
    ...accessSettings(facts),
  };
  return `# Written by "muster init". It holds passwords.\n${formatEntries(config)}\n`;
}
