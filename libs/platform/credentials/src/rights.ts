import { apiCalls, identityTokens, inboxPrefix, streams, type Identity } from '@muster/contracts';

/** NATS checks no reply subject against a sender's rights, so subscribers are kept in an account without the streams. */
export const ACCOUNTS = { muster: 'MUSTER', subscribers: 'MUSTER_SUBSCRIBERS', callout: 'MUSTER_AUTH', system: 'SYS' };

/** What stands for `$JS.API` in the subscribers' account. */
export const READER_API_PREFIX = 'MUSTER.API';

export interface Rights {
  readonly publish: readonly string[];
  readonly subscribe: readonly string[];
  /** Whether it may answer, once, each request that it gets. */
  readonly answers: boolean;
}

/** What `muster doctor` asks every NATS server. The first needs an import from the system account. */
export const SERVER_REPORTS = { jetStream: '$SYS.REQ.SERVER.PING.JSZ', connections: '$SYS.REQ.ACCOUNT.PING.CONNZ' };

/** Who backs up, restores and examines the store. */
export const ADMIN_USER = 'admin';

export function adminRights(): Rights {
  const verbs = ['STREAM.INFO', 'STREAM.CREATE', 'STREAM.UPDATE', 'STREAM.PURGE', 'STREAM.MSG.GET', 'CONSUMER.LIST'];
  const toBackUp = [streams.health, streams.resources].flatMap(({ name, subjects }) => [
    ...subjects,
    ...[...verbs, 'DIRECT.GET', 'CONSUMER.CREATE'].map((verb) => `$JS.API.${verb}.${name}`),
    ...['CREATE', 'DELETE'].map((verb) => `$JS.API.CONSUMER.${verb}.${name}.>`),
    `$JS.FC.${name}.>`,
  ]);
  const toReadJournal = [...verbs, 'DIRECT.GET'].map((verb) => `$JS.API.${verb}.${streams.journal.name}`);
  const toReadLeases = ['INFO', 'MSG.GET'].map((verb) => `$JS.API.STREAM.${verb}.${streams.leases.name}`);
  const toSeeRoom = ['$JS.API.INFO', `muster.v1.api._.${ADMIN_USER}.${apiCalls.pingRegistration.method}`];
  return {
    publish: [...toBackUp, ...toReadJournal, ...toReadLeases, ...toSeeRoom, ...Object.values(SERVER_REPORTS)],
    subscribe: [`${inboxPrefix(`_.${ADMIN_USER}`)}.>`],
    answers: false,
  };
}

export function agentRights(agent: Identity): Rights {
  const tokens = identityTokens(agent);
  return {
    publish: [`muster.v1.agent.${tokens}.*`],
    subscribe: [`muster.v1.command.${tokens}.*`, `${inboxPrefix(tokens)}.>`],
    answers: true,
  };
}

/** To read and acknowledge consumers that Muster has made, each granted by its name. */
export function subscriberRights(tokenId: string, consumers: readonly string[]): Rights {
  const { name: stream } = streams.health;
  return {
    publish: consumers.flatMap((consumer) => [
      `${READER_API_PREFIX}.CONSUMER.INFO.${stream}.${consumer}`,
      `${READER_API_PREFIX}.CONSUMER.MSG.NEXT.${stream}.${consumer}`,
      `$JS.ACK.${stream}.${consumer}.>`,
    ]),
    subscribe: [`${inboxPrefix(tokenId)}.>`],
    answers: false,
  };
}
