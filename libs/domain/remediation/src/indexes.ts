import type { HealthEvent, RemediationPolicy } from '@muster/contracts';
import { SelectorIndex, TraitIndex, type Selection, type Traits } from '@muster/domain/model';

/** A health event, or a workload's metadata. */
type Labelled = Pick<HealthEvent, 'namespace' | 'labels'>;

const traitsOf = ({ namespace, labels }: Labelled): Traits => ({ labels, fields: { namespace } });

const selectionOf = ({ metadata: { namespace }, spec: { selector } }: RemediationPolicy): Selection => ({
  selector,
  fields: { namespace },
});

/** Finds the keys of the policies that select a workload. It can follow a table. */
export class PolicyIndex extends SelectorIndex {
  move(key: string, _previous: RemediationPolicy | undefined, current: RemediationPolicy | undefined): void {
    if (current) this.set(key, selectionOf(current));
    else this.delete(key);
  }

  selecting(workload: Labelled): string[] {
    return [...this.matching(traitsOf(workload))].sort();
  }
}

/** Finds the keys of the workloads that a policy selects. It can follow a table. */
export class TargetIndex<T> extends TraitIndex<T> {
  /** What `labelledOf` gives nothing for is no policy's target. */
  constructor(labelledOf: (value: T) => Labelled | undefined) {
    super((value) => {
      const labelled = labelledOf(value);
      return labelled ? traitsOf(labelled) : {};
    });
  }

  selectedBy(policy: RemediationPolicy): string[] {
    return [...this.selected(selectionOf(policy))];
  }
}
