import { HOUR, messageOf } from '@muster/contracts/core';
import type { Rights } from '@muster/platform/credentials';
import type { Bus } from '@muster/platform/nats';
import { logFailure } from '@muster/platform/runtime';
import type { Msg, Subscription } from '@nats-io/transport-node';
import type { Signer } from './signer.ts';

/** What a client has sent in order to connect. None of it can be trusted but `from`. */
export interface ConnectRequest {
  readonly user: string;
  readonly password: string;
  readonly token: string;
  /** Its IP address, as NATS sees it. */
  readonly from: string;
}

export interface Grant {
  /** The connection's user, by which it is found again when its token is revoked. */
  readonly user: string;
  readonly account: string;
  readonly rights: Rights;
  /** Empty for never. */
  readonly expires: string;
}

interface Request {
  readonly user_nkey: string;
  readonly server_id: { readonly id: string };
  readonly client_info: { readonly host?: string };
  readonly connect_opts: { readonly user?: string; readonly pass?: string; readonly auth_token?: string };
}

/** An empty list of what is allowed would allow everything. */
const permit = (subjects: readonly string[]): object => (subjects.length > 0 ? { allow: subjects } : { deny: ['>'] });

function userClaims({ user, account, rights, expires }: Grant): object {
  return {
    aud: account,
    name: user,
    ...(expires !== '' && { exp: Math.ceil(Date.parse(expires) / 1000) }),
    nats: {
      ...{ type: 'user', version: 2, subs: -1, data: -1, payload: -1 },
      pub: permit(rights.publish),
      sub: permit(rights.subscribe),
      ...(rights.answers && { resp: { max: 1, ttl: HOUR * 1e6 } }),
    },
  };
}

/** Answers NATS's question, for each new connection, whether to let it in. `decide` throws to refuse. */
export function answerCallouts(bus: Bus, signer: Signer, decide: (connect: ConnectRequest) => Promise<Grant>): void {
  const { scope, log, metrics } = bus.context;
  const decisions = metrics.counter('bus_logins_total', 'Connections to NATS that were let in or refused', ['outcome']);

  async function answer(message: Msg): Promise<void> {
    // Only the server can publish in this account, so its signature needs no checking.
    const payload = Buffer.from(message.string().split('.')[1] ?? '', 'base64url').toString();
    const request = (JSON.parse(payload) as { nats: Request }).nats;
    const { user = '', pass: password = '', auth_token: token = '' } = request.connect_opts;
    const sign = (claims: object): string => signer.sign({ sub: request.user_nkey, ...claims }, bus.scope.clock.now());
    const from = request.client_info.host ?? '';
    const verdict = await decide({ user, password, token, from }).then(
      (grant) => ({ jwt: sign(userClaims(grant)) }),
      (error: unknown) => ({ error: messageOf(error) }),
    );
    decisions.inc({ outcome: 'jwt' in verdict ? 'admitted' : 'refused' });
    if ('error' in verdict) log.warn({ from, reason: verdict.error }, 'refused a connection to NATS');
    const nats = { type: 'authorization_response', version: 2, ...verdict };
    message.respond(sign({ aud: request.server_id.id, nats }));
  }

  const callback = (error: Error | null, message: Msg): void => {
    if (!error) answer(message).catch((cause: unknown) => logFailure(log, cause, 'cannot answer a callout'));
  };
  let subscription: Subscription | undefined;
  const subscribe = (): void => {
    if (bus.connected) subscription ??= bus.connection.subscribe('$SYS.REQ.USER.AUTH', { queue: 'auth', callback });
  };
  subscribe();
  bus.changes.on(scope, subscribe);
  scope.defer(() => subscription?.unsubscribe());
}
