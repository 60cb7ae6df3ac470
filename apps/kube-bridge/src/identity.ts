import { hasCode, MusterError, SECOND } from '@muster/contracts/core';
import type { KubeApi, KubeObject } from '@muster/platform/kube';
import type { Right } from './adapter.ts';
import { NAMESPACES } from './core-types.ts';
import { toUse } from './rights.ts';

/** Kubernetes gives a cluster no id, but this namespace cannot be deleted, so its uid serves. */
const ANCHOR = 'kube-system';
const TIMEOUT_MS = 10 * SECOND;

export const TO_IDENTIFY: Right = { ...toUse(NAMESPACES, ['get']), resourceNames: [ANCHOR] };

export async function identifyCluster(api: KubeApi): Promise<string> {
  try {
    const signal = api.context.clock.timeout(TIMEOUT_MS);
    return (await api.read<KubeObject>(`/api/v1/namespaces/${ANCHOR}`, { signal })).metadata.uid;
  } catch (cause) {
    if (!hasCode(cause, 'forbidden')) throw cause;
    const message = `the bridge may not get the namespace ${ANCHOR}, which tells its cluster from others`;
    throw new MusterError('forbidden', `${message}; apply "muster kubernetes rbac" again`, { cause });
  }
}
