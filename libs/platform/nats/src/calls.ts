import {
  Failure,
  fromToken,
  identityTokens,
  inboxPrefix,
  type Call,
  type Codec,
  type Identity,
} from '@muster/contracts';
import { isDnsLabel, isDnsSubdomain, messageOf, MusterError, type ErrorCode } from '@muster/contracts/core';
import type { Context, Scope } from '@muster/platform/runtime';
import { errors, type Msg, type Subscription } from '@nats-io/transport-node';
import type { Bus } from './bus.ts';
import { headerLine, publish, type HeaderLines } from './publish.ts';
import { missingRight } from './refusals.ts';

const FAILURE_HEADER = 'Muster-Failure';
const PARTY = /^muster\.v1\.\w+\.([^.]*)\.([^.]*)/;

export interface CallOptions {
  /** The agent that a command is for. */
  readonly to?: Identity;
  readonly timeoutMs?: number;
}

/** `party` is the sender, or in a command the agent itself. A `MusterError` reaches the caller as it is. */
type Handler<Request, Reply> = (request: Request, party: Identity) => Reply | Promise<Reply>;

/** A context that answers calls for as long as its scope lasts. */
export interface Responder extends Context {
  readonly bus: Bus;
  handle<Request, Reply>(call: Call<Request, Reply>, handler: Handler<Request, Reply>): void;
}

const subjectOf = ({ family, method }: Call<unknown, unknown>, tokens: string): string =>
  `muster.v1.${family}.${tokens}.${method}`;

/** Sends a request once. If it fails as `unavailable`, it may have taken effect all the same. */
export async function call<Request, Reply>(
  bus: Bus,
  definition: Call<Request, Reply>,
  request: Request,
  { to, timeoutMs = 10_000 }: CallOptions = {},
): Promise<Reply> {
  const subject = subjectOf(definition, identityTokens(to ?? bus.identity));
  const receiver = to ? `the agent ${to.namespace}/${to.name}` : `the ${definition.receiver} service`;
  const reply = await bus.requests
    .send(subject, definition.request.encode(request), timeoutMs)
    .catch((error: unknown) => {
      throw requestError(error, receiver);
    });
  let failure: Failure;
  try {
    if (!reply.headers?.has(FAILURE_HEADER)) return definition.reply.decode(reply.data);
    failure = Failure.decode(reply.data);
  } catch (error) {
    bus.drop(subject, messageOf(error));
    throw new MusterError('unavailable', `the answer of ${receiver} does not decode`, { cause: error });
  }
  throw new MusterError(failure.code as ErrorCode, failure.message);
}

/** Says in plain words why a request got no answer. */
export function requestError(cause: unknown, receiver: string): MusterError {
  if (cause instanceof errors.InvalidArgumentError) {
    return new MusterError('invalid', `the message for ${receiver} is too large for NATS; make it smaller`, { cause });
  }
  const refusal = missingRight(cause);
  if (refusal !== undefined) return new MusterError('unavailable', refusal, { cause });
  const isAbsent = cause instanceof errors.NoRespondersError;
  const what = isAbsent ? 'is not running or not ready' : `did not answer (${messageOf(cause)})`;
  return new MusterError('unavailable', `${receiver} ${what}; check on it and try again`, { cause });
}

/** Sends a message that gets no reply. While the bus is down it is dropped. */
export function tell<Request>(bus: Bus, definition: Call<Request, unknown>, message: Request, to?: Identity): void {
  if (!bus.connected) return;
  publish(
    bus.connection,
    subjectOf(definition, identityTokens(to ?? bus.identity)),
    definition.request.encode(message),
  );
}

/** Answers calls for as long as the scope lasts, but for those that come while `isActive` says no. */
export function handle<Request, Reply>(
  bus: Bus,
  scope: Scope,
  definition: Call<Request, Reply>,
  handler: Handler<Request, Reply>,
  isActive = (): boolean => true,
): void {
  const subject = subjectOf(definition, definition.family === 'command' ? identityTokens(bus.identity) : '*.*');
  subscribe(bus, scope, subject, (message) => isActive() && answer(bus, definition, handler, message));
}

/** For as long as the scope lasts, from the first connection on. */
export function subscribe(bus: Bus, scope: Scope, subject: string, take: (message: Msg) => unknown): void {
  const callback = (error: Error | null, message: Msg): void => {
    if (!error && !scope.isOver()) take(message);
  };
  let subscription: Subscription | undefined;
  // The client renews a subscription by itself after a reconnect.
  const open = (): void => {
    if (bus.connected) subscription ??= bus.connection.subscribe(subject, { callback });
  };
  open();
  bus.changes.on(scope, open);
  scope.defer(() => subscription?.unsubscribe());
}

function answer<Request, Reply>(
  bus: Bus,
  definition: Call<Request, Reply>,
  handler: Handler<Request, Reply>,
  { subject, reply: inbox, data }: Msg,
): void {
  let party: Identity;
  let request: Request;
  try {
    party = partyTo(subject, inbox, definition.family);
    request = definition.request.decode(data);
  } catch (error) {
    return bus.drop(subject, messageOf(error));
  }
  const refuse = (error: unknown): void => {
    const failure = failureOf(bus, error);
    respond(bus, inbox, Failure, failure, headerLine(FAILURE_HEADER, failure.code));
  };
  const accept = (reply: Reply): void => {
    try {
      respond(bus, inbox, definition.reply, reply);
    } catch (error) {
      refuse(error);
    }
  };
  try {
    const reply = handler(request, party);
    if (reply instanceof Promise) reply.then(accept, refuse);
    else accept(reply);
  } catch (error) {
    refuse(error);
  }
}

function respond<T>(bus: Bus, inbox: string | undefined, codec: Codec<T>, reply: T, headers?: HeaderLines): void {
  if (inbox && bus.connected && !bus.connection.isClosed())
    publish(bus.connection, inbox, codec.encode(reply), { headers });
}

function partyTo(subject: string, reply: string | undefined, family: string): Identity {
  const [, namespace = '', name = ''] = PARTY.exec(subject) ?? [];
  const party = { namespace: fromToken(namespace), name: fromToken(name) };
  const isNamed = isDnsSubdomain(party.name) && (family === 'api' || isDnsLabel(party.namespace));
  if (!isNamed) throw new Error('the subject holds no valid name');
  // NATS does not check a reply subject against the sender's rights, so an answer could be aimed into a stream.
  if (reply && !reply.startsWith(`${inboxPrefix(family === 'command' ? '_' : `${namespace}.${name}`)}.`))
    throw new Error("the reply subject is not the sender's inbox");
  return party;
}

function failureOf({ context }: Bus, error: unknown): Failure {
  // Cut short, since it may quote the request, and must fit in a message itself.
  if (error instanceof MusterError) return { code: error.code, message: error.message.slice(0, 16_384) };
  if (error instanceof errors.InvalidArgumentError) {
    return { code: 'invalid', message: `the answer of ${context.name} is too large for NATS; raise its max_payload` };
  }
  context.log.error({ err: error }, 'a call failed');
  return { code: 'internal', message: `${context.name} met an error of its own; its log has the details` };
}
