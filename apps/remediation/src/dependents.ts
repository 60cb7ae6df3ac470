import type { HealthEvent } from '@muster/contracts';
import { isSame } from '@muster/contracts/core';
import type { Term } from '@muster/platform/election';
import { WorkQueue } from '@muster/platform/runtime';
import type { View } from './view.ts';

/** Has the workloads of a service evaluated again when what it depends on goes down or comes back. */
export function followDependencies(term: Term, view: View, evaluate: (event: HealthEvent) => void): void {
  const { dependencies, eventsByService } = view;
  let known = dependencies.states;
  const size = (key: string): number => eventsByService.keys(key).size;
  const evaluateAll = (key: string): Promise<void> => Promise.resolve(eventsByService.values(key).forEach(evaluate));
  const services = new WorkQueue(term, 'dependents', evaluateAll, undefined, size);
  const graph = new WorkQueue(term, 'dependencies', () => {
    const [before, after] = [known, (known = dependencies.states)];
    for (const key of new Set([...before.keys(), ...after.keys()]))
      if (!isSame(before.get(key), after.get(key))) services.add(key);
    const { changeAt } = dependencies;
    return Promise.resolve(changeAt === Infinity ? undefined : changeAt - term.clock.now());
  });
  graph.add('');
  dependencies.onChange = () => term.scope.isOver() || graph.add('');
}
