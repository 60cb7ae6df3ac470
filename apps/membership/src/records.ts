import type { Draft, Kind, Resource } from '@muster/contracts';
import { isSame, MEMBERSHIP_MANAGER } from '@muster/contracts/core';
import { nextVersion } from '@muster/platform/store';

/** A resource of membership's own making. With `current` it is that one, brought to this spec. */
export function generate<T extends Resource>(
  kind: Kind<T>,
  metadata: { readonly namespace?: string; readonly name: string },
  spec: Draft<T['spec']> & object,
  now: number,
  current?: T,
): T {
  const draft: Draft<Resource> = { metadata, spec, status: current?.status ?? { managedBy: MEMBERSHIP_MANAGER } };
  const wanted = kind.codec.create(draft as Draft<T>);
  return current && isSame(wanted.spec, current.spec) ? current : nextVersion(wanted, current, now);
}
