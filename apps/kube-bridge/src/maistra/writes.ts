import { isSame } from '@muster/contracts/core';
import { KubeError, type Informer, type KubeObject } from '@muster/platform/kube';
import { FINALIZER, isDeleting, type Member, type Roll, type Status } from './objects.ts';

const STALE_RETRY_MS = 100;

type Target = Pick<Informer, 'api' | 'apiVersion' | 'plural'>;

export const hasFinalizer = ({ metadata }: KubeObject): boolean => metadata.finalizers?.includes(FINALIZER) ?? false;

export async function setFinalizer(target: Target, object: KubeObject, isHeld: boolean): Promise<void> {
  if (hasFinalizer(object) === isHeld) return;
  const { resourceVersion, finalizers = [] } = object.metadata;
  const next = isHeld ? [...finalizers, FINALIZER] : finalizers.filter((each) => each !== FINALIZER);
  await target.api.patch(target, object.metadata, { metadata: { resourceVersion, finalizers: next } });
}

export async function setStatus(target: Target, object: Member | Roll, status: Status): Promise<void> {
  if (isSame(object.status, status)) return;
  const next = { ...object, status };
  await target.api.replace(target, next, 'status');
}

/** Deletes it only as it was seen, since an edit may have made it a user's. */
export async function remove(target: Target, object: KubeObject): Promise<void> {
  const { namespace, name, uid, resourceVersion } = object.metadata;
  if (!isDeleting(object)) await target.api.delete(target, { namespace, name, uid, resourceVersion });
}

/** Whether a write failed only because the cluster has moved on from what the informers hold. */
export const isStale = (error: unknown): boolean =>
  error instanceof KubeError &&
  ([404, 409].includes(error.status) || (error.status === 403 && error.message.includes('is being terminated')));

/** For a pass: such a failure is no error, only a reason to look again. */
export function retryIfStale(error: unknown): number {
  if (isStale(error)) return STALE_RETRY_MS;
  throw error;
}
