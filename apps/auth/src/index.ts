import { kinds, tokens as collection, tokenSubject } from '@muster/contracts';
import { DAY, MusterError, SECOND } from '@muster/contracts/core';
import { lead } from '@muster/platform/election';
import { Bus, busSettings, type Login } from '@muster/platform/nats';
import { defineService, duration, setting } from '@muster/platform/runtime';
import { Store } from '@muster/platform/store';
import { Authenticator } from './authenticator.ts';
import { answerCallouts } from './callout.ts';
import { Connections } from './connections.ts';
import { installAdmin } from './first-admin.ts';
import { pruneTokens } from './pruning.ts';
import { Signer } from './signer.ts';
import { disconnectOverdue, serveTokens } from './tokens.ts';

const LONGEST_KEEP_MS = 36_500 * DAY;

export const auth = defineService({
  name: 'auth',
  endpointPort: 7407,
  settings: {
    ...busSettings,
    forgetAfter: setting(
      duration,
      'how long an absent agent keeps its credential, and an ended token is listed',
      '720h',
    ),
  },
  start(context, settings) {
    const { auth: keys, ca } = settings.credentials ?? {};
    if (!keys) {
      throw new MusterError(
        'usage',
        '--credentials is required, and must name auth/credentials.json from "muster init"',
      );
    }
    if (settings.forgetAfter < SECOND || settings.forgetAfter > LONGEST_KEEP_MS)
      throw new MusterError('usage', '--forget-after must be from 1s to 876000h, which is a hundred years');
    const bus = Bus.forService(context, settings);
    const connectAs = (login: Login, purpose: string): Bus =>
      new Bus(context, { url: settings.natsUrl, identity: bus.identity, login, ca, purpose });
    const store = new Store(bus, { packed: true });
    const tokens = store.table(collection);
    const byJoinToken = tokens.index(({ joinedWith }) => (joinedWith === '' ? [] : [joinedWith]));
    const agents = store.table(kinds.Agent);
    const connections = new Connections(connectAs(keys.system, 'system'));
    const authenticator = new Authenticator(bus, tokens, connections);
    context.readyWhen('seeded', () =>
      tokens.get(tokenSubject('', keys.admin.id)) ? undefined : 'the first admin token is being stored',
    );

    // Every replica lets clients in; only the leader stores tokens and cuts connections.
    answerCallouts(connectAs(keys.callout, 'callout'), new Signer(keys.issuerSeed, keys.issuer), (connect) =>
      authenticator.admit(connect),
    );
    lead(store, (term) => {
      serveTokens(term, tokens);
      installAdmin(term, tokens, keys);
      disconnectOverdue(term, tokens, authenticator, connections);
      pruneTokens(term, { tokens, byJoinToken, agents }, settings.forgetAfter);
    });
    return undefined;
  },
});
