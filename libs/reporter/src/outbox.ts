import type { CheckResult, Report, Welcome } from '@muster/contracts';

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

  /** Empties the outbox into the next report. */
  take(): Report {
    const { session, position } = this.#welcome;
    const complete = this.#needsComplete;
    const workloads = complete
      ? Array.from(this.#assigned, (name) => ({ name, results: this.resultsOf(name) }))
      : Array.from(this.#changes, ([name, results]) => ({ name, results: [...results.values()] }));
    this.#changes = new Map();
    this.#needsComplete = false;
    return { session, position, sequence: ++this.#sequence, complete, workloads };
  }
}
