import { apiCalls, namesIn } from '@muster/contracts';
import type { Term } from '@muster/platform/election';
import type { Leases } from './leases.ts';
import type { Publisher } from './publisher.ts';
import { eventKeyOf, type View } from './view.ts';

/** Tells people when a mass silence holds back cleanup and repairs, and lets them end that. */
export function serveHolds(term: Term, view: View, leases: Leases, publisher: Publisher): void {
  const { lifetime, log, metrics } = term;
  metrics.gauge(lifetime, 'agents_held', 'Silent agents whose cleanup and repairs are held back', () => leases.held);

  leases.losses.on(lifetime, (key) => {
    const { standing } = leases.get(key) ?? {};
    const { namespace, name: agent } = namesIn(key);
    if (standing === 'lost') log.info({ namespace, agent }, "an agent's lease ran out");
    if (standing === 'held' && leases.held === 1) {
      log.warn(
        'many agents fell silent together; their cleanup and repairs wait until they return or `muster repairs resume`',
      );
    }
  });

  term.handle(apiCalls.resumeSilent, async () => {
    const keys = leases.resume();
    const workloads = keys.flatMap((key) => view.attachments.of(key));
    await Promise.all(workloads.map((workload) => publisher.publish(eventKeyOf(workload))));
    return { agents: keys.length };
  });
}
