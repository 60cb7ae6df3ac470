import { Bus, busSettings, lead, Store, type Login } from '@muster/bus';
import { tokens as collection, tokenSubject } from '@muster/contracts';
import { MusterError } from '@muster/model';
import { defineService } from '@muster/runtime';
import { answerCallouts } from './callout.ts';
import { Connections } from './connections.ts';
import { Door } from './door.ts';
import { cutOverdue, keepTokens } from './keeper.ts';
import { Signer } from './signer.ts';

export const auth = defineService({
  name: 'auth',
  endpointPort: 7407,
  settings: busSettings,
  start(context, settings) {
    const { auth: keys, ca } = settings.credentials ?? {};
    if (!keys) {
      throw new MusterError(
        'usage',
        '--credentials is required, and must name auth/credentials.json from "muster init"',
      );
    }
    const bus = Bus.forService(context, settings);
    const connectAs = (login: Login, purpose: string): Bus =>
      new Bus(context, { url: settings.natsUrl, identity: bus.identity, login, ca, purpose });
    const store = new Store(bus);
    const tokens = store.table(collection);
    const connections = new Connections(connectAs(keys.system, 'system'));
    const door = new Door(bus, tokens, connections);
    context.readyWhen('seeded', () =>
      tokens.get(tokenSubject('', keys.admin.id)) ? undefined : 'the first admin token is being stored',
    );

    // Every replica lets clients in; only the leader stores tokens and cuts connections.
    answerCallouts(connectAs(keys.callout, 'callout'), new Signer(keys.issuerSeed, keys.issuer), (knock) =>
      door.admit(knock),
    );
    lead(store, (term) => {
      keepTokens(term, tokens, keys.admin);
      cutOverdue(term, tokens, door, connections);
    });
    return undefined;
  },
});
