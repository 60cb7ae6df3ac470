import { exportProblemSubject, kinds, namesIn, type ExportProblem } from '@muster/contracts';
import { formatTime } from '@muster/contracts/core';
import type { Term } from '@muster/platform/election';
import { WorkQueue } from '@muster/platform/runtime';
import type { Table } from '@muster/platform/store';
import type { Exports } from './exports.ts';
import { describeClash } from './service-names.ts';

/** Shows why a workload is not current in Consul: in the log, in a metric, and in a record that `muster explain` reads. */
export class Problems {
  /** By the workload's key. */
  readonly #open = new Map<string, ExportProblem>();
  readonly #queue: WorkQueue;

  constructor(
    private readonly term: Term,
    table: Table<ExportProblem>,
    private readonly exports: Exports,
    private readonly bridge: string,
  ) {
    const { scope, metrics } = term;
    this.#queue = new WorkQueue(term, 'problems', async (key) => {
      const { namespace, name } = namesIn(key);
      await table.update(exportProblemSubject(namespace, name, bridge), () => this.#open.get(key));
    });
    for (const problem of table.values()) {
      if (problem.bridge === bridge) this.#open.set(kinds.Workload.key(problem.namespace, problem.workload), problem);
    }
    for (const key of this.#open.keys()) if (!exports.get(key)) this.set(key, undefined);
    exports.follow(term, ({ key, current }) => {
      if (!current || current.clash || this.#open.get(key)?.clash) this.set(key, undefined);
    });
    metrics.gauge(scope, 'consul_problems', 'Workloads that are not current in Consul', () => this.#open.size);
  }

  /** `undefined` says that all is well on the way into Consul. A clash of names comes before either. */
  set(key: string, problem: string | undefined): void {
    const known = this.#open.get(key);
    const { uid, clash } = this.exports.get(key) ?? {};
    const message = clash ? describeClash(clash) : problem;
    if (message === undefined || uid === undefined) {
      if (this.#open.delete(key)) this.#queue.add(key);
      return;
    }
    if (this.term.scope.isOver() || (known?.message === message && known.uid === uid)) return;
    const { namespace, name: workload } = namesIn(key);
    const since = known?.since ?? formatTime(this.term.clock.now());
    this.#open.set(key, { namespace, workload, bridge: this.bridge, system: 'Consul', uid, message, since, clash });
    this.#queue.add(key);
    this.term.log.warn({ namespace, workload, reason: message }, 'a workload is not current in Consul');
  }
}
