import type { Condition, HealthEvent, Resource } from '@muster/contracts';
import { dated, kubeTime, type Condition as KubeCondition } from '@muster/platform/kube';
import type { Refusal } from '../imports.ts';
import type { CustomObject, CustomStatus } from './types.ts';

export const IMPORTED = 'Imported';

/** Muster's bookkeeping, and lists that grow with the fleet. */
const LEFT_OUT = ['managedBy', 'source', 'session', 'agentChecks', 'group', 'cases'];

export interface StatusFacts {
  readonly object: CustomObject;
  readonly refusal: Refusal | undefined;
  /** What Muster holds of it. After a refusal, that is an earlier version. */
  readonly resource: Resource | undefined;
  readonly event: HealthEvent | undefined;
}

const toKube = ({ type, status, reason, message, since }: Condition): KubeCondition => ({
  type,
  status,
  reason: reason || undefined,
  message: message || undefined,
  lastTransitionTime: kubeTime(since || 0),
});

export function statusOf({ object, refusal, resource, event }: StatusFacts, now: number): CustomStatus {
  const stored: { readonly conditions?: readonly Condition[] } & object = resource?.status ?? {};
  const imported = { type: IMPORTED, status: refusal ? 'False' : 'True', reason: IMPORTED, ...refusal };
  const conditions = (event?.conditions ?? stored.conditions ?? []).map(toKube);
  return {
    ...Object.fromEntries(Object.entries(stored).filter(([field]) => !LEFT_OUT.includes(field))),
    ...(event && { state: event.state, routable: event.routable, reason: event.reason, mesh: event.mesh }),
    observedGeneration: object.metadata.generation,
    conditions: [dated(imported, object.status?.conditions, now), ...conditions],
  };
}
