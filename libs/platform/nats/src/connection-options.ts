import { createSecureContext } from 'node:tls';
import { identityTokens, inboxPrefix, type Identity } from '@muster/contracts';
import type { Clock } from '@muster/platform/runtime';
import type { Auth, ConnectionOptions } from '@nats-io/transport-node';
import type { Login } from './credentials.ts';

/** Some builds of Node would begin with P-384, which makes a handshake cost both sides three times as much. */
const CURVES = 'X25519:P-256:P-384:P-521';

export interface BusOptions {
  /** One URL, or several with commas between. */
  readonly url: string;
  readonly identity: Identity;
  readonly token?: string;
  readonly login?: Login;
  /** Tells a process's further connection from its main one. */
  readonly purpose?: string;
  /** The PEM text of the authority that signed the server's certificate. */
  readonly ca?: string;
  /** The fewest copies that a stream should have. */
  readonly replicas?: number;
  /** It makes no stream and gives none more replicas, but waits for a service that may. */
  readonly isReader?: boolean;
  /** For waits for NATS, and the leader's lease. Not the context's clock, since the server's time goes on regardless. */
  readonly clock?: Clock;
}

export const serversIn = (urls: string): URL[] => urls.split(',').map((part) => new URL(part.trim()));

export function connectionOptions({ url, identity, token, login, purpose, ca }: BusOptions): ConnectionOptions {
  const servers = serversIn(url);
  const { username = '', password = '' } = servers.find((server) => server.username !== '') ?? {};
  const user = username === '' ? login : { user: decodeURIComponent(username), password: decodeURIComponent(password) };
  const secrets = {
    ...(user && { user: user.user, pass: user.password }),
    ...(token !== undefined && { auth_token: token }),
  };
  const isSecure = ca !== undefined || servers.some(({ protocol }) => protocol === 'tls:');
  // Left to itself, Node makes a context for every connection, which is much of the cost of one.
  const tls = isSecure ? { ca, secureContext: createSecureContext({ ca, ecdhCurve: CURVES }) } : undefined;
  const isAgent = identity.namespace !== '';
  // An agent that is back before the auth service waits seconds for an answer that never comes.
  const retryMs = purpose === 'callout' ? 10 : 100;
  return {
    servers: servers.map(({ host }) => host),
    // The addresses that servers give for each other may be of no use from here, so a list is taken as complete.
    ignoreClusterUpdates: servers.length > 1,
    name: `muster ${isAgent ? `agent ${identity.namespace}/` : ''}${identity.name}`,
    inboxPrefix: inboxPrefix(identityTokens(identity)),
    authenticator: () => secrets as Auth,
    tls,
    maxReconnectAttempts: -1,
    ignoreAuthErrorAbort: true,
    // A server that hangs still accepts connections. An agent gives it longer, since its login may be one of thousands.
    timeout: servers.length > 1 && !isAgent ? 2000 : 5000,
    // A silent link is given up within 6 s, which leaves an agent time to reach another server inside its lease.
    pingInterval: 2000,
    maxPingOut: 2,
    reconnectTimeWait: retryMs,
    // Agents are many, so they spread out; services are few, and everything waits for them.
    reconnectDelayHandler: () => retryMs * (1 + Math.random() * (isAgent ? 10 : 1)),
    noAsyncTraces: true,
  };
}
