import type { HealthEvent, Remediation, RemediationPolicy, RepairBrake, StepResult } from '@muster/contracts';
import type { FindDependencies } from '@muster/domain/remediation';
import type { Table } from '@muster/platform/store';

/** A view of stored records that may be behind, and compare-and-set on the store itself. */
type Records<T> = Pick<Table<T>, 'get' | 'sequenceOf' | 'update' | 'refresh'>;

/** Whoever confirms facts and carries out steps. Only `retire` rejects. */
export interface StepExecutor {
  /** Why what is stored about the workload may not be true now. If it is, the view has caught up on return. */
  blockingReason(event: HealthEvent): Promise<string | undefined>;
  /** Sends the repair's latest step. */
  send(repair: Remediation, event: HealthEvent): Promise<StepResult>;
  /** Asks how the action of its latest step is getting on. */
  poll(repair: Remediation): Promise<StepResult>;
  /** Has a lost workload cleaned up. */
  retire(event: HealthEvent): Promise<void>;
}

/** All that the passes touch. A simulation gives them others, with a clock and faults of its own. */
export interface Ports {
  readonly policies: Records<RemediationPolicy>;
  readonly repairs: Records<Remediation>;
  readonly executor: StepExecutor;
  now(): number;
  newUid(): string;
  isLeading(): boolean;
  brake(): RepairBrake | undefined;
  event(key: string): HealthEvent | undefined;
  /** The workloads that the policy selects. */
  targetsOf(policy: RemediationPolicy): readonly HealthEvent[];
  readonly dependenciesOf?: FindDependencies;
  repairsOf(namespace: string, workload: string): readonly Remediation[];
}
