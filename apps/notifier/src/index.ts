import { kinds, refusedEvents, webhookProgress } from '@muster/contracts';
import { lead } from '@muster/platform/election';
import { Bus, busSettings } from '@muster/platform/nats';
import { defineService } from '@muster/platform/runtime';
import { Store } from '@muster/platform/store';
import { dispatch } from './dispatch.ts';
import { ownerOf } from './set-aside.ts';
import { sourceOf, wantsAnyOf } from './source.ts';
import { incident, isAnnounced } from './incident-topic.ts';
import { health, membership, repair, service } from './topics.ts';

export const notifier = defineService({
  name: 'notifier',
  endpointPort: 7411,
  heap: 'smallest',
  settings: busSettings,
  start(context, settings) {
    const store = new Store(Bus.forService(context, settings), { followsJournal: false, packed: true });
    const webhooks = store.table(kinds.Webhook);
    const progress = store.table(webhookProgress);
    const refused = store.table(refusedEvents);
    const announced = store.table(kinds.Incident).index((each) => (isAnnounced(each) ? [''] : []));
    const refusedByOwner = refused.index((event) => [ownerOf(event)]);
    const tables = { webhooks, progress, refused, refusedByOwner, openIncidents: () => announced.values('') };
    const ofHealth = [sourceOf(store, health), sourceOf(store, service)] as const;
    const ofResources = [sourceOf(store, membership), sourceOf(store, repair), sourceOf(store, incident)] as const;
    // Paging needs incidents alone, and NATS would send each health event in a message of its own.
    const followHealth = store.onDemand(ofHealth[0].watch);
    webhooks.changes.on(context.scope, ({ current }) => {
      if (current && wantsAnyOf(current, ofHealth)) followHealth();
    });
    lead(store, (term) => dispatch(term, tables, [ofHealth, ofResources]));
    return undefined;
  },
});
