import type { Login } from '@muster/bus';
import { streams } from '@muster/contracts';
import { ACCOUNTS, READER_API_PREFIX, serviceRights } from '@muster/credentials';

export interface NatsFacts {
  /** Each service's user is its name. */
  readonly services: readonly Login[];
  readonly callout: Login;
  readonly system: Login;
  readonly issuer: string;
  /** Where NATS finds its certificate and key. Without it, the bus has no TLS. */
  readonly tlsFolder: string | undefined;
}

function serviceUser(login: Login): object {
  const { publish, subscribe, answers } = serviceRights(login.user);
  return {
    ...login,
    permissions: {
      publish: { allow: publish },
      subscribe: { allow: subscribe },
      ...(answers && { allow_responses: { max: 1, expires: '1h' } }),
    },
  };
}

/** NATS reads JSON as its own format, and JSON's quotes keep a `$` from being taken for a variable. */
export function natsConfig({ services, callout, system, issuer, tlsFolder }: NatsFacts): string {
  const stream = streams.health.name;
  const shared = [
    { subject: `$JS.API.CONSUMER.INFO.${stream}.*` },
    { subject: `$JS.API.CONSUMER.MSG.NEXT.${stream}.*`, response_type: 'stream' },
    { subject: `$JS.ACK.${stream}.>` },
  ];
  const config = {
    jetstream: { sync_interval: 'always' },
    ...(tlsFolder !== undefined && {
      tls: { cert_file: `${tlsFolder}/tls.crt`, key_file: `${tlsFolder}/tls.key`, timeout: 10 },
    }),
    accounts: {
      [ACCOUNTS.muster]: {
        jetstream: 'enabled',
        users: services.map(serviceUser),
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
      timeout: 5,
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
