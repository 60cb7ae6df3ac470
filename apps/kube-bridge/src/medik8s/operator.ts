import { SECOND } from '@muster/contracts/core';
import type { Term } from '@muster/platform/election';
import { builtInType, keyOf, type Informer, type KubeObject, type ResourceType } from '@muster/platform/kube';
import { Emitter } from '@muster/platform/runtime';
import type { Bridge, Right } from '../adapter.ts';
import { Reconciler } from '../reconciler.ts';
import { toUse } from '../rights.ts';
import { expiryOf, LEASES, type Lease } from './leases.ts';

/** The operator's replicas elect their leader by a Lease of this name, in whichever namespace they run. */
const ELECTION = 'e1f13584.medik8s.io';
/** Time for another of its replicas to take the Lease that has run out. */
const FAILOVER_MS = 15 * SECOND;

const ELECTIONS: ResourceType<Lease> = {
  ...builtInType('Lease', LEASES.group),
  fieldSelector: `metadata.name=${ELECTION}`,
};

export const TO_SEE_OPERATOR: Right = { ...toUse(ELECTIONS, ['list', 'watch']), resourceNames: [ELECTION] };

const goneAt = (lease: Lease): number => expiryOf(lease) + FAILOVER_MS;

/** The Node Health Check operator. It acts on every check, whatever its annotations, so Muster acts on none beside it. */
export class Operator {
  /** Fires when it comes or goes. */
  readonly changes = new Emitter();
  readonly elections: Informer<Lease>;

  constructor(private readonly bridge: Bridge) {
    this.elections = bridge.informers.of(ELECTIONS);
  }

  isRunning(): boolean {
    return this.#liveLease() !== undefined;
  }

  /** Tells whoever has handed the check over why Muster does not take it. */
  warnOn(check: KubeObject): void {
    const lease = this.#liveLease();
    if (!lease || !this.bridge.manages(check)) return;
    this.bridge.recorder.warn(check, {
      reason: 'OperatorRunning',
      message: `Muster only observes while the Node Health Check operator holds the Lease ${keyOf(lease.metadata)}; uninstall the operator to hand over`,
      occasion: lease.spec?.acquireTime,
    });
  }

  run(term: Term): void {
    let wasRunning = this.isRunning();
    const queue = new Reconciler(term, 'operator-medik8s', [this.elections], () => {
      const lease = this.#liveLease();
      const hasChanged = wasRunning !== (lease !== undefined);
      wasRunning = lease !== undefined;
      if (hasChanged) this.changes.emit();
      return Promise.resolve(lease && goneAt(lease) - term.clock.now());
    });
    this.elections.changes.on(term.scope, () => queue.add(ELECTION));
    queue.add(ELECTION);
  }

  #liveLease(): Lease | undefined {
    const now = this.bridge.context.clock.now();
    return [...this.elections.values()].find((lease) => now < goneAt(lease));
  }
}
