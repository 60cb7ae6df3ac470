import {
  BRAKE_SUBJECT,
  kinds,
  repairBrake,
  RepairBrake,
  type HealthEvent,
  type Remediation,
  type RemediationPolicy,
} from '@muster/contracts';
import { compareText } from '@muster/contracts/core';
import { findCondition, MASS_SILENCE, reaches, type Caller } from '@muster/domain/model';
import { isActive, PolicyIndex } from '@muster/domain/remediation';
import type { SecondaryIndex } from '@muster/platform/runtime';
import { UrgentRecord, type Store } from '@muster/platform/store';
import type { RepairsOverview } from '@muster/sdk/client/types';
import type { HealthView } from './health.ts';
import { ResourceView } from './resources.ts';

type HeldAgent = RepairsOverview['heldAgents'][number];

const ACTIVE = 'active';
const HELD = 'held';

/** Repairs, with their policies and what holds them back across the fleet. */
export class RepairView extends ResourceView<Remediation> {
  readonly policies: ResourceView<RemediationPolicy>;
  readonly #brake: UrgentRecord<RepairBrake>;
  readonly #active: SecondaryIndex<Remediation>;
  readonly #byWorkload: SecondaryIndex<Remediation>;
  readonly #held: SecondaryIndex<HealthEvent>;
  readonly #selectors = new PolicyIndex();

  constructor(store: Store, health: HealthView) {
    super(store, kinds.Remediation);
    this.policies = new ResourceView(store, kinds.RemediationPolicy);
    this.policies.table.attach(this.#selectors);
    this.#brake = new UrgentRecord(store.bus, store.table(repairBrake), BRAKE_SUBJECT);
    this.#active = this.table.index((repair) => (isActive(repair) ? [ACTIVE] : []));
    this.#byWorkload = this.table.index(({ metadata, spec }) => [`${metadata.namespace}/${spec.workload}`]);
    this.#held = health.table.index(({ conditions }) =>
      findCondition(conditions, 'Connected')?.reason === MASS_SILENCE ? [HELD] : [],
    );
  }

  get brake(): RepairBrake {
    return this.#brake.get() ?? RepairBrake.create();
  }

  /** Waits until `brake` shows a write that remediation has acknowledged. */
  async reachBrake(position: number): Promise<void> {
    await Promise.all([this.#brake.table.watch.reach(position), this.#brake.refresh()]);
  }

  of(namespace: string, workload: string): Remediation[] {
    return this.#byWorkload.values(`${namespace}/${workload}`);
  }

  /** Oldest first. */
  active(caller: Caller): object[] {
    return this.#active
      .values(ACTIVE)
      .filter(({ metadata }) => reaches(caller, metadata.namespace))
      .toSorted((a, b) => compareText(a.metadata.creationTimestamp, b.metadata.creationTimestamp))
      .map(({ metadata }) => this.present(this.get(metadata.namespace, metadata.name)));
  }

  /** The policies that select a workload, by name. */
  policiesOf(event: HealthEvent): RemediationPolicy[] {
    return this.#selectors.selecting(event).flatMap((key) => this.policies.table.get(key) ?? []);
  }

  /** The workloads that a mass silence keeps from cleanup and repair. */
  held(): HealthEvent[] {
    return this.#held.values(HELD);
  }

  /** The agents whose workloads a mass silence keeps from cleanup and repair. */
  heldAgents(): HeldAgent[] {
    const agents = new Map<string, HeldAgent>();
    for (const { namespace, agent: name, conditions } of this.held()) {
      const since = findCondition(conditions, 'Connected')?.since ?? '';
      agents.set(`${namespace} ${name}`, { namespace, name, since });
    }
    return [...agents].sort(([a], [b]) => compareText(a, b)).map(([, agent]) => agent);
  }
}
