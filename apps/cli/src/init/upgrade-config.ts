import { BRIDGES, PROBER, splitClientName } from '@muster/contracts';
import { MusterError } from '@muster/contracts/core';
import { ACCOUNTS, ADMIN_USER, clientNames, SERVICE_NAMES } from '@muster/platform/credentials';
import type { Login } from '@muster/platform/nats';
import { natsSettings } from '@muster/platform/nats-server';
import { formatEntries, hasEntry, readEntry, setEntry } from './config-entries.ts';
import { loginFor } from './files.ts';
import { accessSettings, routeSettings, type AccessSettings } from './nats-config.ts';

export interface Changes {
  /** To add. Without any, a folder whose bridges shared their credentials gets the default cluster. */
  readonly clusters: readonly string[];
  readonly dropClusters: readonly string[];
  /** The same for probers. */
  readonly locations: readonly string[];
  readonly dropLocations: readonly string[];
  readonly storeBytes: number | undefined;
}

interface Upgraded {
  readonly config: string;
  readonly logins: readonly Login[];
  readonly added: readonly string[];
  readonly removed: readonly string[];
}

type Tls = Readonly<{ cert_file?: string }>;

/** Of a cluster, and of a location. */
export const DEFAULT_NAME = 'local';

const isMusters = ({ user }: Login): boolean => [...SERVICE_NAMES, ADMIN_USER].includes(splitClientName(user).service);
const loginIn = ({ user, password }: Login): Login => ({ user, password });

/** The clusters or locations that these services have logins for, less those to drop. */
function keptNames(
  logins: readonly Login[],
  services: readonly string[],
  sort: string,
  toDrop: readonly string[],
): string[] {
  const names = logins.flatMap(({ user }) => {
    const { service, cluster } = splitClientName(user);
    return services.includes(service) ? (cluster ?? []) : [];
  });
  const stranger = toDrop.find((name) => !names.includes(name));
  if (stranger === undefined) return names.filter((name) => !toDrop.includes(name));
  throw new MusterError('usage', `--drop-${sort}s: the folder has no ${sort} ${stranger}; check its name`);
}

function upgradeLogins(before: readonly Login[], changes: Changes): Login[] {
  const isFirst = before.some(({ user }) => BRIDGES.includes(user));
  const orDefault = (names: readonly string[]): readonly string[] =>
    isFirst && names.length === 0 ? [DEFAULT_NAME] : names;
  const clusters = new Set([
    ...keptNames(before, BRIDGES, 'cluster', changes.dropClusters),
    ...orDefault(changes.clusters),
  ]);
  const locations = new Set([
    ...keptNames(before, [PROBER], 'location', changes.dropLocations),
    ...orDefault(changes.locations),
  ]);
  return clientNames([...clusters], [...locations]).map((name) =>
    loginIn(before.find(({ user }) => user === name) ?? loginFor(name)),
  );
}

/** Servers that showed each other the clients' certificate get their own. A certificate of the admin's choice stays. */
function upgradeCluster(config: string): string {
  if (!hasEntry(config, 'cluster')) return config;
  const cluster = readEntry(config, 'cluster') as { tls?: Tls };
  const folder = /^(.*)\/tls\.crt$/.exec(cluster.tls?.cert_file ?? '')?.[1];
  return setEntry(config, 'cluster', { ...cluster, ...routeSettings(folder) });
}

/** A `jetstream` block that the admin has changed stays. */
function upgradeSpeed(config: string): string {
  if (hasEntry(config, 'no_sublist_cache')) return config;
  return config.replace(formatEntries({ jetstream: { sync_interval: 'always' } }), formatEntries(natsSettings()));
}

/** Gives a nats.conf today's users and rights. Passwords stay, as do the admin's own settings, accounts and users. */
export function upgradeConfig(config: string, changes: Changes): Upgraded {
  const accounts = readEntry(config, 'accounts') as AccessSettings['accounts'];
  const authorization = readEntry(config, 'authorization') as Partial<AccessSettings['authorization']>;
  const usersOf = (account: string): readonly Login[] => accounts[account]?.users ?? [];
  const [callout] = usersOf(ACCOUNTS.callout);
  const [system, ...monitors] = usersOf(ACCOUNTS.system);
  if (!callout || !system || !authorization.auth_callout) {
    throw new MusterError('invalid', 'nats/nats.conf lacks the accounts of "muster init"; put back the one it wrote');
  }
  const before = usersOf(ACCOUNTS.muster).filter(isMusters);
  const logins = upgradeLogins(before, changes);
  const { issuer, auth_users: exempt } = authorization.auth_callout;
  const { storeBytes } = changes;
  const fresh = accessSettings({ services: logins, callout, system: loginIn(system), issuer, storeBytes });

  const merged = (name: string, others: readonly Login[], more = {}): object => {
    const own = fresh.accounts[name];
    return { [name]: { ...accounts[name], ...own, users: [...(own?.users ?? []), ...others], ...more } };
  };
  const guests = usersOf(ACCOUNTS.muster).filter((login) => !isMusters(login));
  const limit = storeBytes === undefined ? { jetstream: accounts[ACCOUNTS.muster]?.jetstream } : {};
  const withAccounts = setEntry(config, 'accounts', {
    ...accounts,
    ...fresh.accounts,
    ...merged(ACCOUNTS.muster, guests, limit),
    ...merged(ACCOUNTS.system, monitors),
  });
  const ownCallout = fresh.authorization.auth_callout;
  const others = exempt.filter((name) => !before.some(({ user }) => user === name));
  const withUsers = setEntry(withAccounts, 'authorization', {
    ...fresh.authorization,
    ...authorization,
    auth_callout: { ...ownCallout, auth_users: [...new Set([...ownCallout.auth_users, ...others])] },
  });

  const without = (some: readonly Login[], rest: readonly Login[]): string[] =>
    some.flatMap(({ user, password }) => (rest.some((login) => login.password === password) ? [] : user));
  return {
    config: upgradeSpeed(upgradeCluster(withUsers)),
    logins,
    added: without(logins, before),
    removed: before.flatMap(({ user }) => (logins.some((login) => login.user === user) ? [] : user)),
  };
}
