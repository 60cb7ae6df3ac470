import type { RemediationPolicy } from '@muster/contracts';
import {
  controllerOfCheck,
  findCondition,
  HAND_OVER_ANNOTATIONS,
  isImportedCheck,
  PAUSED_ANNOTATION,
} from '@muster/domain/model';
import type { Term } from '@muster/platform/election';
import type { KubeObject } from '@muster/platform/kube';
import type { Reconciler } from '../reconciler.ts';
import { Checks } from './checks.ts';

export const isIncumbents = ({ metadata }: KubeObject): boolean => controllerOfCheck(metadata) === 'incumbent';

/** Whether the policy stands for a check on which its own controller still acts. */
export const isIncumbentsPolicy = (policy: RemediationPolicy): boolean =>
  isImportedCheck(policy) && controllerOfCheck(policy.metadata) === 'incumbent';

/**
 * MachineHealthChecks, which are handed over one at a time. `--manage` does not stand for the annotation, or whoever
 * paused a check in order to stop its repairs would start Muster's.
 */
export class MachineChecks<T extends KubeObject> extends Checks<T> {
  protected override readonly toManage = `annotate it ${HAND_OVER_ANNOTATIONS}`;

  override manages({ metadata }: T): boolean {
    return controllerOfCheck(metadata) === 'muster';
  }

  override run(term: Term): Reconciler {
    this.imports.changes.on(term.scope, (key) => {
      const check = this.source.get(key);
      if (!check || !this.bridge.manages(check) || !isIncumbents(check)) return;
      const cause = `without ${PAUSED_ANNOTATION} its own controller still acts on it, so Muster only observes`;
      this.bridge.recorder.warn(check, { reason: 'NotHandedOver', message: `${cause}; ${this.toManage}` });
    });
    return super.run(term);
  }

  /** Passes on all that keeps the policy from repairing. */
  warnOfRestrictions(check: T, policy: RemediationPolicy): void {
    const allowed = findCondition(policy.status.conditions, 'RemediationAllowed');
    if (allowed?.status === 'False' && policy.status.unhealthy > 0)
      this.warnOf(check, 'RemediationRestricted', allowed);
    this.warnOfTroubles(check, policy);
  }
}
