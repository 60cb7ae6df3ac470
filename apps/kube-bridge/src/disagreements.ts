import type { Term } from '@muster/platform/election';

/** Publishes what must be 0 before an adapter takes over from the controller that it observes. */
export function gaugeDisagreements({ metrics, scope }: Term, adapter: string, count: () => number): void {
  const help = 'Observed objects on which Muster and the controller that it runs beside differ';
  metrics.gauge(scope, 'kube_disagreements', help, count, { adapter });
}
