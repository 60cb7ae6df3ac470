import { kinds, type Workload } from '@muster/contracts';
import type { SecondaryIndex } from '@muster/platform/runtime';
import type { Table } from '@muster/platform/store';

/** The key of the Agent that reports for a workload. */
export const agentKeyOf = ({ metadata, status }: Workload): string | undefined =>
  status.session && kinds.Agent.key(metadata.namespace, status.agent);

/** Which workloads each agent reports for. */
export class Attachments {
  readonly #index: SecondaryIndex<Workload>;
  /** Every heartbeat asks for one, so each is kept until a workload of its agent changes. */
  readonly #checksums = new Map<string, number>();

  constructor(private readonly workloads: Table<Workload>) {
    this.#index = workloads.index((workload) => [agentKeyOf(workload)].filter((key) => key !== undefined));
    workloads.attach({
      move: (_key, ...versions) => {
        for (const workload of versions) this.#checksums.delete((workload && agentKeyOf(workload)) ?? '');
      },
      clear: () => this.#checksums.clear(),
    });
  }

  agentKeys(): Iterable<string> {
    return this.#index.terms();
  }

  /** It may change with the table. */
  keysOf(agentKey: string): ReadonlySet<string> {
    return this.#index.keys(agentKey);
  }

  of(agentKey: string): Workload[] {
    return this.#index.values(agentKey);
  }

  /** Changes whenever one of the agent's workloads does. Two services with the same view compute the same. */
  checksumOf(agentKey: string): number {
    let assignmentChecksum = this.#checksums.get(agentKey);
    if (assignmentChecksum !== undefined) return assignmentChecksum;
    assignmentChecksum = 0;
    for (const key of this.#index.keys(agentKey)) assignmentChecksum += this.workloads.sequenceOf(key);
    if (assignmentChecksum > 0) this.#checksums.set(agentKey, assignmentChecksum);
    return assignmentChecksum;
  }
}
