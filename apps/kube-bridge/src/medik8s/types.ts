import { customType, type Condition, type KubeObject } from '@muster/platform/kube';

export interface UnhealthyNode {
  readonly name: string;
  readonly conditionsHealthyTimestamp?: string;
  readonly healthyDelayed?: boolean;
  readonly remediations?: readonly {
    readonly resource: Readonly<Record<string, string | undefined>>;
    readonly started: string;
    readonly timedOut?: string;
    readonly templateName?: string;
  }[];
}

export interface CheckStatus {
  readonly phase?: string;
  readonly reason?: string;
  readonly observedNodes?: number;
  readonly healthyNodes?: number;
  readonly unhealthyNodes?: readonly UnhealthyNode[];
  readonly conditions?: readonly Condition[];
  readonly lastUpdateTime?: string;
}

/** Why a check is disabled. */
export interface Disablement {
  readonly reason: string;
  readonly message: string;
}

export interface NodeHealthCheck extends KubeObject {
  readonly spec?: { readonly pauseRequests?: readonly string[] };
  readonly status?: CheckStatus;
}

export const CHECKS = customType<NodeHealthCheck>('NodeHealthCheck', 'remediation.medik8s.io', 'v1alpha1');

/** The names of the checks among a request's owners. */
export const checksOwning = ({ metadata }: KubeObject): string[] =>
  (metadata.ownerReferences ?? []).flatMap(({ kind, name }) => (kind === CHECKS.kind ? name : []));
