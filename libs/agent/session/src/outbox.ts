import type { CheckResult, Report, Welcome, WorkloadReport } from '@muster/contracts';

/** Half of a NATS message. One workload's results take less than the other half. */
const FULL_REPORT_BYTES = 512 * 1024;
/** The most that a result takes besides its name and its message. */
const OVERHEAD_BYTES = 24;

const sizeOf = ({ name, message }: CheckResult): number => name.length + Buffer.byteLength(message) + OVERHEAD_BYTES;

/** What a session has yet to tell. Changes that come while a report is in flight are merged into the next. */
export class Outbox {
  #welcome: Welcome;
  #assigned = new Set<string>();
  #changes = new Map<string, Map<string, CheckResult>>();
  #needsComplete = true;
  #sequence = 0;

  constructor(
    welcome: Welcome,
    private readonly resultsOf: (workload: string) => readonly CheckResult[],
  ) {
    this.#welcome = welcome;
    this.welcome(welcome);
  }

  get isEmpty(): boolean {
    return !this.#needsComplete && this.#changes.size === 0;
  }

  welcome(welcome: Welcome): void {
    const assigned = welcome.assignments.filter(({ refusal, ignored }) => refusal === '' && !ignored);
    this.#welcome = welcome;
    this.#assigned = new Set(assigned.map(({ name }) => name));
    this.addEverything();
  }

  addEverything(): void {
    this.#needsComplete = true;
  }

  add(workload: string, result: CheckResult): void {
    if (!this.#assigned.has(workload)) return;
    const results = this.#changes.get(workload) ?? new Map<string, CheckResult>();
    this.#changes.set(workload, results.set(result.name, result));
  }

  /** The next report. What does not fit in a message stays, for the reports that follow at once. */
  take(): Report {
    const { session, position } = this.#welcome;
    const complete = this.#needsComplete;
    if (complete) {
      const byName = (name: string): Map<string, CheckResult> =>
        new Map(this.resultsOf(name).map((result) => [result.name, result]));
      this.#changes = new Map(Array.from(this.#assigned, (name) => [name, byName(name)]));
    }
    this.#needsComplete = false;
    const workloads: WorkloadReport[] = [];
    let bytes = 0;
    for (const [name, changed] of this.#changes) {
      const results = [...changed.values()];
      workloads.push({ name, results });
      this.#changes.delete(name);
      bytes += results.reduce((sum, result) => sum + sizeOf(result), name.length);
      if (bytes >= FULL_REPORT_BYTES) break;
    }
    return { session, position, sequence: ++this.#sequence, complete, workloads };
  }
}
