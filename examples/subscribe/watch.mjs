// Prints a service's instances, then each change:  node watch.mjs web
import { Muster } from 'muster-health';

const muster = new Muster();
for await (const update of muster.watch({ service: process.argv[2] })) {
  if ('event' in update) console.log(update.type, update.event.workload, update.event.state);
  else console.log(update.type);
}
