// Prints every change, with those that came while it was not running:  node durable.mjs audit
import { Muster } from 'muster-health';

const stop = new AbortController();
process.once('SIGINT', () => stop.abort());

await new Muster().subscribe(
  process.argv[2],
  (event, { gap }) => console.log(event.workload, event.state, gap ? '(after a gap)' : ''),
  { signal: stop.signal },
);
