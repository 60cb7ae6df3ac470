import type { Condition, Draft, Kind, Resource } from '@muster/contracts';
import { formatTime, isSame, MEMBERSHIP_MANAGER } from '@muster/contracts/core';
import { dateConditions, type Finding } from '@muster/domain/model';
import { nextVersion } from '@muster/platform/store';

interface Observed extends Resource {
  readonly status: Resource['status'] & { readonly conditions: readonly Condition[] };
}

/** A resource of membership's own making. With `current` it is that one, brought to this spec. */
export function generate<T extends Resource>(
  kind: Kind<T>,
  metadata: { readonly namespace?: string; readonly name: string },
  spec: Draft<T['spec']> & object,
  current?: T,
): T {
  const draft: Draft<Resource> = { metadata, spec, status: current?.status ?? { managedBy: MEMBERSHIP_MANAGER } };
  const wanted = kind.codec.create(draft as Draft<T>);
  return current && isSame(wanted.spec, current.spec) ? current : nextVersion(wanted, current, Date.now());
}

/** The resource with these conditions, as of its present generation. */
export function observe<T extends Observed>(resource: T, findings: readonly Finding[]): T {
  const { metadata, status } = resource;
  const conditions = dateConditions(findings, status.conditions, formatTime(Date.now()));
  return { ...resource, status: { ...status, conditions, observedGeneration: metadata.generation } };
}
