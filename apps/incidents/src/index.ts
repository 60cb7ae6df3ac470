import { kinds, type Incident } from '@muster/contracts';
import { MusterError } from '@muster/contracts/core';
import { isUnresolved } from '@muster/domain/incidents';
import { lead, Leaders } from '@muster/platform/election';
import { Bus, busSettings } from '@muster/platform/nats';
import { defineService, duration, setting } from '@muster/platform/runtime';
import { serveResources, Store } from '@muster/platform/store';
import { keepHouse } from './housekeeping.ts';
import { reportServices } from './report.ts';
import { keepIncidents } from './review.ts';
import { keepUptimes } from './uptimes.ts';
import { openView } from './view.ts';

export const incidents = defineService({
  name: 'incidents',
  endpointPort: 7414,
  heap: 'tight',
  settings: {
    ...busSettings,
    alertAfter: setting(
      duration,
      'how long trouble lasts before it is an incident, unless a ServicePolicy says',
      '30s',
    ),
    keepIncidents: setting(duration, 'how long the record of a resolved incident is kept', '2160h'),
  },
  start(context, settings) {
    const store = new Store(Bus.forService(context, settings), { packed: true, keepsTail: false });
    const view = openView(store);
    lead(store, (term) => {
      serveResources(term, kinds.ServicePolicy, view.policies);
      serveResources(term, kinds.Silence, view.silences);
      serveResources(term, kinds.Incident, view.incidents, { isUnowned: () => true, beforeDelete: refuseWhileOpen });
      const leaders = new Leaders(term.bus, term.scope, (name) => name !== 'incidents');
      keepIncidents(term, view, leaders, settings.alertAfter);
      keepUptimes(term, view, leaders);
      keepHouse(term, view, settings.keepIncidents);
      reportServices(term, view);
    });
    return undefined;
  },
});

function refuseWhileOpen(incident: Incident): Promise<void> {
  if (!isUnresolved(incident)) return Promise.resolve();
  const cure = 'wait for its cause to recover, or stop its pages with "muster silence"';
  return Promise.reject(new MusterError('conflict', `the incident ${incident.metadata.name} is not resolved; ${cure}`));
}
