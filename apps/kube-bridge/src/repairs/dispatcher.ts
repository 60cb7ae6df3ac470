import { bridgeCalls, kinds, type Remediation, type StepResult, type Workload } from '@muster/contracts';
import type { Term } from '@muster/platform/election';
import type { Informers } from '@muster/platform/kube';
import type { Scope } from '@muster/platform/runtime';
import type { Store, Table } from '@muster/platform/store';

export const accepted = (message: string): StepResult => ({ state: 'accepted', message, output: '' });
export const failed = (message: string): StepResult => ({ state: 'failed', message, output: '' });
export const retry = (message: string): StepResult => ({ state: 'retry', message, output: '' });

/** Each answer is undefined for what is another adapter's business. */
interface RepairHandler {
  /** Why what is stored of the workload may not be true. Empty if it is. */
  blockingReason(workload: Workload): Promise<string> | undefined;
  carryOut(repair: Remediation, workload: Workload): Promise<StepResult> | undefined;
}

/** Takes the remediation service's calls for the whole bridge, and passes each to the adapter that it concerns. */
export class Dispatcher {
  readonly #handlers = new Set<RepairHandler>();
  readonly #workloads: Table<Workload>;

  constructor(
    private readonly cluster: string,
    private readonly informers: Informers,
    store: Store,
  ) {
    this.#workloads = store.table(kinds.Workload);
  }

  register(scope: Scope, handler: RepairHandler): void {
    this.#handlers.add(handler);
    scope.defer(() => this.#handlers.delete(handler));
  }

  serve(term: Term): void {
    term.handle(bridgeCalls.confirm(this.cluster), async ({ namespace, workload: name }) => ({
      blockingReason: await this.#blockingReason(this.#workloads.get(kinds.Workload.key(namespace, name))),
      position: 0,
    }));
    term.handle(bridgeCalls.carryOut(this.cluster), (repair) => this.#carryOut(repair));
  }

  #blockingReason(workload: Workload | undefined): Promise<string> | string {
    if (!workload) return 'its bridge does not know it';
    const answer = this.#ask((handler) => handler.blockingReason(workload));
    if (answer) return answer;
    if (workload.spec.observed) return 'its bridge no longer runs the adapter that imported it';
    const { problem } = this.informers;
    return problem === undefined ? '' : `its bridge is not in step with Kubernetes (${problem})`;
  }

  #carryOut(repair: Remediation): Promise<StepResult> | StepResult {
    const workload = this.#workloads.get(kinds.Workload.key(repair.metadata.namespace, repair.spec.workload));
    if (workload?.metadata.uid !== repair.spec.workloadUid) return retry('its bridge does not know the workload');
    if (!workload.spec.observed) return failed('only a Machine or a Node can be repaired in Kubernetes');
    return (
      this.#ask((handler) => handler.carryOut(repair, workload)) ??
      retry('its bridge runs no adapter for this policy; see --adapters')
    );
  }

  #ask<Answer>(question: (handler: RepairHandler) => Answer | undefined): Answer | undefined {
    for (const handler of this.#handlers) {
      const answer = question(handler);
      if (answer !== undefined) return answer;
    }
    return undefined;
  }
}
