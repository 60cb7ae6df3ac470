import { lead } from '@muster/platform/election';
import { Bus, busSettings } from '@muster/platform/nats';
import { defineService, duration, setting, toggle } from '@muster/platform/runtime';
import { compact, JournalWriter, Store, unreadRemovals } from '@muster/platform/store';
import { serveAddedChecks } from './added-checks.ts';
import { listenToAgents, trackAgents } from './agents.ts';
import { cleanUpAfterAgents } from './cleanup.ts';
import { confirmHealth } from './confirm.ts';
import { watchHosts } from './dead-hosts.ts';
import { endFlapHolds } from './flap-holds.ts';
import { serveHolds } from './holds.ts';
import { AgentLeases } from './leases.ts';
import { ListeningClock } from './listening-clock.ts';
import { Maintenances } from './maintenances.ts';
import { markOutlived } from './outlived.ts';
import { ProberLocations } from './probers/locations.ts';
import { serveProbers } from './probers/serve.ts';
import { Publisher } from './publisher.ts';
import { keepTotals } from './totals.ts';
import { openView } from './view.ts';
import { keepWeights } from './weights.ts';

export const healthAggregation = defineService({
  name: 'health-aggregation',
  endpointPort: 7402,
  heap: 'tight',
  settings: {
    ...busSettings,
    cleanupAfter: setting(duration, 'how long after its lease ends a workload is cleaned up, unless it says', '24h'),
    leaseOnly: setting(
      toggle,
      'have no agent watch another, so that only its lease shows that a host has died',
      'false',
    ),
  },
  start(context, settings) {
    const store = new Store(Bus.forService(context, settings), { packed: true });
    const view = openView(store);

    // Each term starts every lease afresh, so time without a leader counts against no agent.
    lead(store, async (term) => {
      const listening = new ListeningClock(term);
      const leases = new AgentLeases(term.scope, listening.now);
      const maintenances = new Maintenances(term, view);
      await Promise.all([trackAgents(term, view, leases), maintenances.loaded]);
      if (term.scope.isOver()) return;

      listening.start();
      const journal = new JournalWriter(term, view.events.watch);
      const locations = new ProberLocations(term.scope, listening.now);
      const publisher = new Publisher(term, view, journal, leases, maintenances, locations);

      serveAddedChecks(term, view, publisher, leases.now);
      const peers = watchHosts(term, view, leases, !settings.leaseOnly);
      listenToAgents(term, view, journal, leases, publisher, peers);
      serveProbers(term, view, locations, publisher);
      endFlapHolds(term, view, publisher);
      cleanUpAfterAgents(term, view, leases, settings.cleanupAfter);
      markOutlived(term, view, leases, publisher);
      serveHolds(term, view, leases, publisher);
      confirmHealth(term, view, leases, locations, publisher);
      keepTotals(term, view, journal);
      maintenances.serve();
      keepWeights(term, view);
      compact(term, view.events, { journal, keeper: unreadRemovals });
      compact(term, view.totals, { journal });
    });
    return undefined;
  },
});
