import { kinds, type RemediationPolicy } from '@muster/contracts';
import { pauseWithCluster, type KubeCluster } from './foreign/machines.ts';
import type { Problem } from './problems.ts';
import { isOfKind, translate } from './translate.ts';

export interface TranslatedCheck {
  /** Undefined if there are errors. */
  readonly policy: RemediationPolicy | undefined;
  readonly warnings: readonly Problem[];
  readonly errors: readonly Problem[];
}

function translateCheck(check: unknown, namespace: string): TranslatedCheck {
  const { manifests, warnings, errors } = translate(check, { namespace });
  return { policy: manifests.find(isOfKind(kinds.RemediationPolicy))?.resource, warnings, errors };
}

/** A NodeHealthCheck is in no namespace, so the caller names the one that holds the workloads of the Nodes. */
export const nodeHealthCheckToPolicy = (check: unknown, namespace: string): TranslatedCheck =>
  translateCheck(check, namespace);

export const openShiftCheckToPolicy = (check: unknown): TranslatedCheck => translateCheck(check, 'default');

/** `cluster` is the one that the check names, or undefined if there is none. */
export function machineHealthCheckToPolicy(check: unknown, cluster: KubeCluster | undefined): TranslatedCheck {
  const { policy, ...problems } = translateCheck(check, cluster?.metadata.namespace ?? 'default');
  return { policy: policy && pauseWithCluster(policy, cluster), ...problems };
}
