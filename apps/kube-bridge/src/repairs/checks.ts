import { kinds, type Condition, type RemediationPolicy } from '@muster/contracts';
import { isSame } from '@muster/contracts/core';
import type { TranslatedCheck } from '@muster/domain/manifests';
import { findCondition } from '@muster/domain/model';
import type { Term } from '@muster/platform/election';
import { keyOf, type Informer, type KubeObject } from '@muster/platform/kube';
import { CLUSTER_LABEL, MANAGE_ANNOTATION, type Bridge } from '../adapter.ts';
import { Imports } from '../imports.ts';
import { areSynced, type Reconciler, type Synced } from '../reconciler.ts';

interface CheckRules<T> {
  /** What else `translate` reads. */
  readonly needs: readonly Synced[];
  nameOf(check: T): string;
  translate(check: T): TranslatedCheck;
}

/** Another tool's health checks as policies. One that is not managed is a dry run. */
export class Checks<T extends KubeObject> {
  readonly imports: Imports<T>;
  /** The cure for a check that is not managed. */
  protected readonly toManage: string = `annotate it ${MANAGE_ANNOTATION}=true`;

  constructor(
    protected readonly bridge: Bridge,
    readonly source: Informer<T>,
    private readonly rules: CheckRules<T>,
  ) {
    this.imports = new Imports(bridge, source, [kinds.RemediationPolicy]);
  }

  run(term: Term): Reconciler {
    return this.imports.run(term, {
      needs: this.rules.needs,
      want: (check) => {
        const { policy, ...problems } = this.#translate(check);
        return { manifests: policy ? [{ kind: kinds.RemediationPolicy, resource: policy }] : [], ...problems };
      },
    });
  }

  manages(check: T): boolean {
    return this.bridge.manages(check);
  }

  /** The check that a policy was imported from. */
  of(policy: RemediationPolicy): T | undefined {
    const key = this.imports.sourceKeyOf(policy);
    return key === undefined ? undefined : this.source.get(key);
  }

  policyOf(check: T): RemediationPolicy | undefined {
    return this.imports.of(kinds.RemediationPolicy, keyOf(check.metadata))[0];
  }

  /** Whether the policy says what its check says now. */
  isCurrent(policy: RemediationPolicy): boolean {
    const check = this.of(policy);
    const isSynced = areSynced([this.source, ...this.rules.needs]);
    return isSynced && check !== undefined && isSame(this.#translate(check).policy?.spec, policy.spec);
  }

  /** Why nothing may be written on behalf of an imported policy. */
  refusal(policy: RemediationPolicy): string | undefined {
    const check = this.of(policy);
    if (!check) return `its ${this.source.type.kind} is gone`;
    const title = `the ${check.kind} ${keyOf(check.metadata)}`;
    if (!this.manages(check)) return `${title} is not managed; ${this.toManage}`;
    if (!this.isCurrent(policy)) return `${title} has changed, and is not imported yet; see its events`;
    return policy.spec.paused ? `${title} is paused` : undefined;
  }

  /** Passes on a condition of the policy, once for each time that it arises. */
  warnOf(check: T, reason: string, { message, since }: Condition): void {
    this.bridge.recorder.warn(check, { reason, message, occasion: since });
  }

  /** Passes on those of the policy's troubles that the other tool has no word for. */
  warnOfTroubles(check: T, { status }: RemediationPolicy): void {
    for (const reason of ['Overlapping', 'Exhausted']) {
      const found = findCondition(status.conditions, reason);
      if (found?.status === 'True') this.warnOf(check, reason, found);
    }
  }

  #translate(check: T): TranslatedCheck {
    const { policy, ...problems } = this.rules.translate(check);
    if (!policy) return { policy, ...problems };
    const { metadata, spec } = policy;
    const inCluster = { [CLUSTER_LABEL]: this.bridge.cluster };
    return {
      ...problems,
      policy: {
        ...policy,
        metadata: { ...metadata, name: this.rules.nameOf(check), labels: { ...metadata.labels, ...inCluster } },
        spec: {
          ...spec,
          selector: { ...spec.selector, matchLabels: { ...spec.selector.matchLabels, ...inCluster } },
          dryRun: !this.manages(check),
        },
      },
    };
  }
}
