import { lead, type Term } from '@muster/platform/election';
import { Bus, busSettings } from '@muster/platform/nats';
import { defineService, duration, setting } from '@muster/platform/runtime';
import { Store } from '@muster/platform/store';
import { keepBrake, serveBrake } from './brake.ts';
import { pruneRepairs } from './prune.ts';
import { reportRepairs } from './report.ts';
import { serveRequests } from './requests.ts';
import { runRepairs } from './run-repairs.ts';
import { warnUnlessSynced } from './sync-warning.ts';
import { openView } from './view.ts';

export const remediation = defineService({
  name: 'remediation',
  endpointPort: 7404,
  heap: 'smallest',
  settings: {
    ...busSettings,
    keepRepairs: setting(duration, 'how long the record of an ended repair is kept', '168h'),
  },
  start(context, settings) {
    const store = new Store(Bus.forService(context, settings));
    const view = openView(store);
    const begin = (term: Term): void => {
      serveRequests(term, view);
      serveBrake(term, view.brake);
      reportRepairs(term, view);
      keepBrake(term, view.brake, () => runRepairs(term, view));
      pruneRepairs(term, view, settings.keepRepairs);
      void warnUnlessSynced(term);
    };
    lead(store, begin, { whileFull: (responder) => serveBrake(responder, view.brake) });
    return undefined;
  },
});
