import { apiCalls, namesIn } from '@muster/contracts';
import type { Term } from '@muster/platform/election';
import pLimit from 'p-limit';
import type { AgentLeases } from './leases.ts';
import type { Publisher } from './publisher.ts';
import { eventKeyOf, type View } from './view.ts';

/** All at once, a fleet's records would take longer to read than the leader's lease lasts. */
const AGENTS_AT_ONCE = 32;

/** Tells people when a mass silence holds back cleanup and repairs, and lets them end that. */
export function serveHolds(term: Term, view: View, leases: AgentLeases, publisher: Publisher): void {
  const { scope, log, metrics } = term;
  metrics.gauge(scope, 'agents_held', 'Silent agents whose cleanup and repairs are held back', () => leases.held);

  leases.losses.on(scope, (key) => {
    const { liveness } = leases.get(key) ?? {};
    const { namespace, name: agent } = namesIn(key);
    if (liveness === 'lost') log.info({ namespace, agent }, "an agent's lease ran out");
    if (liveness === 'held' && leases.held === 1) {
      log.warn(
        'many agents fell silent together; their cleanup and repairs wait until they return or `muster repairs release`',
      );
    }
  });

  term.handle(apiCalls.resumeSilent, async () => {
    const keys = leases.resume();
    await pLimit(AGENTS_AT_ONCE).map(keys, (key) =>
      Promise.all(view.attachments.of(key).map((workload) => publisher.publish(eventKeyOf(workload)))),
    );
    return { agents: keys.length };
  });
}
