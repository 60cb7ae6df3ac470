import type { Socket } from 'node:net';
import { clientName, identityTokens, inboxPrefix, PROBER, splitClientName, type Identity } from '@muster/contracts';
import { backoff, messageOf, MusterError, systemCodeOf } from '@muster/contracts/core';
import {
  Emitter,
  setting,
  systemClock,
  wholeNumber,
  type CancelTimer,
  type Context,
  type Counter,
  type Scope,
  type Settings,
} from '@muster/platform/runtime';
import { jetstreamManager, type JetStreamManager } from '@nats-io/jetstream';
import { connect, errors, type ConnectionOptions, type NatsConnection } from '@nats-io/transport-node';
import { hasLearntDeadEnds } from './advertised.ts';
import { connectionOptions, type BusOptions } from './connection-options.ts';
import { credentialsFile, type Credentials } from './credentials.ts';
import { leaveLoneServers } from './lone-server.ts';
import { redialWhateverTheDate } from './redial.ts';
import { missingRight, UPGRADE_CURE } from './refusals.ts';
import { Requests } from './requests.ts';

export const DEFAULT_NATS_URL = 'nats://127.0.0.1:4222';

/** A question is never answered if it goes to a server that has just died, or comes while there is no leader. */
const CLUSTER_PATIENCE_MS = 2000;
const ASK_AGAIN_MS = 250;

/** Returns the text if it is a list of NATS URLs. */
export function checkNatsUrl(text: string): string {
  const isUrl = (part: string): boolean => /^(nats|tls):\/\/[^/]/.test(part) && URL.canParse(part);
  if (text.split(',').every((part) => isUrl(part.trim()))) return text;
  // The text is left out because it may hold a password.
  throw new MusterError(
    'invalid',
    `not a NATS URL; write one like ${DEFAULT_NATS_URL}, or several with commas between`,
  );
}

interface BusSettings {
  readonly natsUrl: string;
  readonly credentials?: Credentials;
  readonly replicas?: number;
  readonly isReader?: boolean;
  /** A bridge's, or a prober's location. */
  readonly cluster?: string;
}

export const busSettings: Settings<{
  natsUrl: string;
  credentials: Credentials | undefined;
  replicas: number | undefined;
}> = {
  natsUrl: setting(
    { placeholder: 'url', isList: true, parse: checkNatsUrl },
    'the NATS servers, with commas between',
    DEFAULT_NATS_URL,
  ),
  credentials: setting(credentialsFile, 'the service\'s credentials.json from "muster init"'),
  replicas: setting(
    wholeNumber(1, 5),
    'on how many NATS servers the store is kept, if not on 3 of a cluster; it is raised, never lowered',
  ),
};

type Link = Readonly<{ connection: NatsConnection; manager: JetStreamManager; requests: Requests }>;

/** A connection to NATS that is made in the background and remade for ever. */
export class Bus {
  /** Fires with `connected` each time that changes. */
  readonly changes = new Emitter<boolean>();
  readonly identity: Identity;
  /** The servers, without credentials. */
  readonly address: string;
  /** Undefined unless the user has chosen. */
  readonly replicas: number | undefined;
  readonly isReader: boolean;
  /** The context's scope, on the clock of waits for NATS. */
  readonly scope: Scope;
  readonly #dropped: Counter;
  #link: Link | undefined;
  #connected = false;

  constructor(
    readonly context: Context,
    options: BusOptions,
    private readonly open: (options: ConnectionOptions) => Promise<NatsConnection> = connect,
  ) {
    this.scope = context.scope.child(options.clock ?? systemClock);
    this.identity = options.identity;
    this.address = options.url.replace(/\/\/[^,]*@/g, '//');
    this.replicas = options.replicas;
    this.isReader = options.isReader ?? false;
    this.#dropped = context.metrics.counter('bus_dropped_messages_total', 'Messages dropped for being malformed');
    const { purpose } = options;
    if (purpose === undefined)
      context.metrics.gauge(context.scope, 'bus_connected', '1 while connected to NATS', () => Number(this.#connected));
    context.readyWhen(purpose === undefined ? 'bus' : `bus-${purpose}`, () =>
      this.#connected ? undefined : `not connected to ${this.address}`,
    );
    context.scope.defer(() => this.#link?.connection.close());
    this.#run(connectionOptions(options)).catch(context.exit);
  }

  /** The bus of a service, which goes by the service's name. */
  static forService(context: Context, { natsUrl, credentials: login, replicas, cluster, ...rest }: BusSettings): Bus {
    const name = clientName(context.name, cluster);
    if (login && login.user !== name) throw wrongCredentials(login.user, name);
    // A bridge's credentials let it change no stream.
    const isReader = rest.isReader ?? (login && cluster !== undefined);
    const identity = { namespace: '', name };
    return new Bus(context, { url: natsUrl, identity, login, ca: login?.ca, replicas, isReader });
  }

  get connected(): boolean {
    return this.#connected;
  }

  get isClustered(): boolean {
    return Boolean(this.#link?.connection.info?.cluster);
  }

  /** The IP address that the connection to NATS is from. The client has no call for it. */
  get localAddress(): string | undefined {
    return (this.connection as unknown as { protocol: { transport: { socket?: Socket } } }).protocol.transport.socket
      ?.localAddress;
  }

  /** Throws while disconnected, since the client would lose what it is given. */
  get connection(): NatsConnection {
    return this.#requireLink().connection;
  }

  get manager(): JetStreamManager {
    return this.#requireLink().manager;
  }

  get requests(): Requests {
    return this.#requireLink().requests;
  }

  /** False if the signal aborts first. */
  whenConnected(signal: AbortSignal): Promise<boolean> {
    return this.changes.until(() => this.#connected, signal);
  }

  /** For a request to JetStream that is safe to repeat. In a cluster, asking again beats waiting. */
  promptly<T>(request: Promise<T>, patienceMs = CLUSTER_PATIENCE_MS): Promise<T> {
    return this.#link?.requests.adopt(request, this.isClustered ? patienceMs : undefined) ?? request;
  }

  /** The same, but a cluster is asked again and again meanwhile, so that the end of an election shows at once. */
  insist<T>(ask: (manager: JetStreamManager) => Promise<T>): Promise<T> {
    const { manager } = this;
    let cancel: CancelTimer | undefined;
    const answer = new Promise<T>((resolve, reject) => {
      const askOnce = (): void => void ask(manager).then(resolve, reject);
      askOnce();
      if (this.isClustered) cancel = this.scope.clock.every(ASK_AGAIN_MS, askOnce);
    });
    return this.promptly(answer).finally(() => cancel?.());
  }

  drop(subject: string, reason: string): void {
    this.#dropped.inc();
    this.context.log.debug({ subject, reason }, 'dropped a message');
  }

  #requireLink(): Link {
    if (this.#link && this.#connected) return this.#link;
    throw new MusterError('unavailable', `not connected to NATS at ${this.address}; check that it is running`);
  }

  async #run(options: ConnectionOptions): Promise<void> {
    const { scope } = this.context;
    const connection = await this.#dial(options);
    if (!connection) return;
    redialWhateverTheDate(connection);
    const manager = await jetstreamManager(connection, { checkAPI: false, timeout: 10_000 });
    const requests = new Requests(connection, inboxPrefix(identityTokens(this.identity)), this.scope.clock);
    this.#link = { connection, manager, requests };
    if (scope.isOver()) return connection.close();
    this.#setConnected(true);
    if (this.isClustered) leaveLoneServers(this.scope, this.context.log, connection, () => this.#connected);
    for await (const status of connection.status()) {
      if (status.type === 'disconnect') this.#setConnected(false);
      else if (status.type === 'reconnect') this.#setConnected(true);
      else if (status.type === 'error') this.#takeError(status.error);
    }
    const cause = await connection.closed();
    this.#connected = false;
    requests.fail(new Error('the connection to NATS was closed'));
    if (!scope.isOver()) throw new MusterError('unavailable', `NATS closed the connection: ${messageOf(cause)}`);
  }

  /** The client's own wait for a first connection cannot be called off, and is silent. */
  async #dial(options: ConnectionOptions): Promise<NatsConnection | undefined> {
    const { scope, log } = this.context;
    let lastReason = '';
    for (let failures = 1; !scope.isOver(); failures++) {
      try {
        const connection = await this.open(options);
        if (!(await hasLearntDeadEnds(this.scope.clock, connection, options))) return connection;
        log.info(
          { nats: this.address },
          'the addresses that NATS gives for its servers are out of reach; using only this one',
        );
        await connection.close();
        return await this.open({ ...options, ignoreClusterUpdates: true });
      } catch (error) {
        const reason = describe(error, this.identity);
        if (reason !== lastReason)
          log.warn({ nats: this.address, reason }, 'cannot reach NATS; trying until it answers');
        lastReason = reason;
        await this.scope.sleep(backoff(failures, 100, 2000));
      }
    }
    return undefined;
  }

  #takeError(error: Error): void {
    this.context.log.warn({ reason: describe(error, this.identity) }, 'NATS reports an error');
    if (error instanceof errors.PermissionViolationError) this.#link?.requests.fail(error, error.subject);
  }

  #setConnected(connected: boolean): void {
    if (connected === this.#connected) return;
    this.#connected = connected;
    if (connected) this.context.log.info({ nats: this.address }, 'connected to NATS');
    else this.context.log.warn({ nats: this.address }, 'lost the connection to NATS');
    this.changes.emit(connected);
    if (!connected) this.#link?.requests.fail(new Error('the connection to NATS was lost'));
  }
}

function wrongCredentials(given: string, wanted: string): MusterError {
  const { service, cluster } = splitClientName(wanted);
  const flag = service === PROBER ? '--locations' : '--clusters';
  const source = cluster === undefined ? '' : `, which "muster init FOLDER --upgrade ${flag} ${cluster}" writes`;
  return new MusterError('usage', `--credentials: the file is for ${given}; name ${wanted}/credentials.json${source}`);
}

function describe(error: unknown, { namespace }: Identity): string {
  // NATS tells a client no more than that it is refused.
  if (error instanceof errors.AuthorizationError && namespace === '')
    return `it refuses the credentials; give --credentials from the folder of its nats.conf, or ${UPGRADE_CURE}`;
  if (error instanceof errors.AuthorizationError)
    return "it refuses the credentials; give an agent a valid join token, and see the auth service's log for the reason";
  if (systemCodeOf(error) !== 'UNABLE_TO_VERIFY_LEAF_SIGNATURE') return missingRight(error) ?? messageOf(error);
  return 'its certificate is not trusted; use ca.crt (in an agent, as nats.caFile) or credentials.json from its "muster init"';
}
