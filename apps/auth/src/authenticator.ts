import {
  apiCalls,
  namespaceOfSubscription,
  streams,
  subscriptionConsumer,
  Token,
  tokenSubject,
  type Identity,
} from '@muster/contracts';
import { formatTime, isDnsLabel, isDnsSubdomain, MusterError, SECOND } from '@muster/contracts/core';
import { mayWorkOn, reaches } from '@muster/domain/model';
import {
  ACCOUNTS,
  agentRights,
  evaluateToken,
  hashOf,
  readToken,
  refusalOf,
  subscriberRights,
  type FindToken,
} from '@muster/platform/credentials';
import { logFailure } from '@muster/platform/runtime';
import { call, type Bus } from '@muster/platform/nats';
import { consumersOf, type Table } from '@muster/platform/store';
import type { ConnectRequest, Grant } from './callout.ts';
import type { Connections } from './connections.ts';

const SHORTEST_SECRET = 32;
/** NATS gives a callout three seconds. */
const SYNC_WAIT_MS = 2.5 * SECOND;
const USER = /^(?:token|agent\/(?<namespace>[^/]+))\/(?<id>[^/]+)\/(?<mark>[0-9a-f]{8})$/;

/** With part of the hash, so that a connection made with a credential that has been replaced can be told apart. */
const userOf = ({ namespace, id, hash }: Token): string =>
  `${namespace === '' ? 'token' : `agent/${namespace}`}/${id}/${hash.slice(0, 8)}`;

function refuse(reason: string): never {
  throw new MusterError('forbidden', reason);
}

/** Decides who may be on the bus, and as what. Services are not asked about: NATS knows their passwords. */
export class Authenticator {
  readonly #find: FindToken = (id, namespace) => this.tokens.get(tokenSubject(namespace, id));
  readonly #now = (): number => this.bus.context.clock.now();

  constructor(
    private readonly bus: Bus,
    private readonly tokens: Table<Token>,
    private readonly connections: Connections,
  ) {}

  async admit(connect: ConnectRequest): Promise<Grant> {
    const { watch } = this.tokens;
    const isSynced = (): boolean => watch.synced;
    if (!isSynced() && !(await watch.changes.until(isSynced, this.bus.scope.clock.timeout(SYNC_WAIT_MS))))
      refuse('the auth service cannot read the store');
    return connect.user === '' ? this.#admitSubscriber(connect) : this.#admitAgent(connect);
  }

  /** Whether a connection was let in on a token that is no longer good. */
  isOverdue(user: string): boolean {
    const { namespace = '', id } = USER.exec(user)?.groups ?? {};
    if (id === undefined) return false;
    const token = this.#find(id, namespace);
    // A store that has lost a credential has not revoked it, and the agent is needed to rebuild that store.
    if (!token) return this.tokens.tombstones.has(tokenSubject(namespace, id));
    return userOf(token) !== user || refusalOf(token, this.#find, this.#now()) !== undefined;
  }

  async #admitSubscriber(connect: ConnectRequest): Promise<Grant> {
    const token = await this.#check(connect.token);
    if (token.role === 'agent')
      refuse(`the token ${token.id} is for agents to join with; a subscriber needs one made with --subscription`);
    if (token.role === 'check-in') refuse(`the token ${token.id} is for a check-in at the gateway`);
    const consumers = (await consumersOf(this.bus, streams.health)).flatMap(({ name: consumer }) => {
      const namespace = namespaceOfSubscription(consumer);
      if (namespace === undefined) return [];
      const name = consumer.slice(subscriptionConsumer(namespace, '').length);
      return mayWorkOn({ namespace, name }, token) ? consumer : [];
    });
    return {
      user: userOf(token),
      account: ACCOUNTS.subscribers,
      rights: subscriberRights(token.id, consumers),
      expires: token.expires,
    };
  }

  /** An agent makes up a secret of its own. The first time, its join token gets that secret tied to its name. */
  async #admitAgent(connect: ConnectRequest): Promise<Grant> {
    const [namespace = '', name = '', ...rest] = connect.user.split('/');
    const isNamed = isDnsLabel(namespace) && isDnsSubdomain(name) && rest.length === 0;
    if (!isNamed || connect.password.length < SHORTEST_SECRET)
      refuse("the user and password are neither a service's nor of the form of an agent's");
    const agent = { namespace, name };
    const verdict = evaluateToken(connect.password, this.#find(name, namespace), this.#find, this.#now());
    const credential = 'token' in verdict ? verdict.token : await this.#join(agent, connect);
    if (credential.seenAt !== connect.from) await this.#noteAddress(credential, connect.from);
    return { user: userOf(credential), account: ACCOUNTS.muster, rights: agentRights(agent), expires: '' };
  }

  /** Registration needs it only to believe the address that the agent advertises, so a full store keeps nobody out. */
  async #noteAddress({ namespace, id, hash }: Token, seenAt: string): Promise<void> {
    await this.tokens
      .update(tokenSubject(namespace, id), (current) => (current?.hash === hash ? { ...current, seenAt } : current))
      .catch((error: unknown) => logFailure(this.bus.context.log, error, "cannot store an agent's address"));
  }

  async #join(agent: Identity, { password, token: text, from: seenAt }: ConnectRequest): Promise<Token> {
    const { namespace, name } = agent;
    const title = `the agent ${namespace}/${name}`;
    const token = await this.#check(text, `${title} has no valid credential, and cannot join: `);
    const cannotJoin = `${title} cannot join with the token ${token.id}`;
    if (token.role !== 'agent') refuse(`${cannotJoin}, whose role is ${token.role}; use one made with --role agent`);
    if (!reaches(token, namespace)) refuse(`${cannotJoin}, which is for other namespaces`);

    const key = tokenSubject(namespace, name);
    const held = this.tokens.get(key);
    if (held && held.revoked !== '' && held.joinedWith === token.id)
      refuse(`${title} was revoked; it needs a join token other than ${token.id}`);
    const isHeld = held !== undefined && refusalOf(held, this.#find, this.#now()) === undefined;
    if (isHeld && (await this.#isPresent(agent, held)))
      refuse(`${title} is connected, or was a moment ago; give each agent a name of its own`);

    const { serviceAccount, id: joinedWith } = token;
    const credential = Token.create({
      id: name,
      namespace,
      hash: hashOf(password),
      role: 'agent',
      namespaces: [namespace],
      serviceAccount,
      created: formatTime(this.#now()),
      joinedWith,
      seenAt,
    });
    await this.tokens.update(key, (current) =>
      current === held ? credential : refuse(`${title} has just joined from elsewhere`),
    );
    this.bus.context.log.info({ namespace, agent: name, token: joinedWith }, 'an agent has joined');
    return credential;
  }

  /** The lease covers the moment after a restart of NATS, when nobody is connected. */
  async #isPresent(agent: Identity, held: Token): Promise<boolean> {
    const [{ live }, connections] = await Promise.all([
      call(this.bus, apiCalls.lease, agent, { timeoutMs: 2 * SECOND }),
      this.connections.list(userOf(held)),
    ]);
    return live || connections.length > 0;
  }

  async #check(text: string, preamble = ''): Promise<Token> {
    const id =
      readToken(text) ??
      refuse(`${preamble}${text === '' ? 'no token was given' : "the token is not one of Muster's"}`);
    // Another replica may have stored it a moment ago.
    if (!this.#find(id, '')) await this.tokens.refresh(tokenSubject('', id));
    const verdict = evaluateToken(text, this.#find(id, ''), this.#find, this.#now());
    return 'token' in verdict ? verdict.token : refuse(preamble + verdict.refusal);
  }
}
