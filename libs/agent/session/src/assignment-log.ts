import type { Assignment } from '@muster/contracts';
import type { Logger } from '@muster/platform/runtime';

/** Says what became of each claim: once, however often the same answer comes. */
export class AssignmentLog {
  #last = new Map<string, Assignment>();

  constructor(private readonly log: Logger) {}

  get refused(): number {
    return [...this.#last.values()].filter(({ refusal }) => refusal !== '').length;
  }

  refusalOf(workload: string): string | undefined {
    return this.#last.get(workload)?.refusal || undefined;
  }

  note(assignments: readonly Assignment[]): void {
    for (const { name: workload, refusal, ignored, warnings } of assignments) {
      const before = this.#last.get(workload);
      for (const warning of warnings.filter((text) => !before?.warnings.includes(text))) {
        this.log.warn({ workload, reason: warning }, 'a workload needs attention');
      }
      if (before?.refusal === refusal && before.ignored === ignored) continue;
      if (refusal !== '') this.log.warn({ workload, reason: refusal }, 'a workload is refused; trying until it is not');
      else if (ignored) this.log.warn({ workload }, 'a workload takes no reports, so its checks are not run');
      else this.log.info({ workload }, 'reporting for a workload');
    }
    this.#last = new Map(assignments.map((assignment) => [assignment.name, assignment]));
  }
}
