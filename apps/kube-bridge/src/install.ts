import type { Adapter } from './adapter.ts';
import { roleOf } from './rights.ts';

const RBAC = 'rbac.authorization.k8s.io';
const ACCOUNT = 'muster-kube-bridge';

interface Installation {
  readonly namespace: string;
  readonly adapters: readonly Adapter[];
  /** Those of the adapters that may write. */
  readonly manage: readonly Adapter[];
}

/** The bridge's account and rights. A mode that is not chosen is bound to nobody, so that applying this revokes it. */
export function accessObjects({ namespace, adapters, manage }: Installation): object[] {
  const account = { name: ACCOUNT, namespace };
  const grants = adapters.flatMap((adapter) =>
    (['observe', 'manage'] as const).flatMap((mode) => {
      const role = roleOf(adapter, mode);
      const isGranted = mode === 'observe' || manage.includes(adapter);
      const binding = {
        apiVersion: `${RBAC}/v1`,
        kind: 'ClusterRoleBinding',
        metadata: role.metadata,
        roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: role.metadata.name },
        subjects: isGranted ? [{ kind: 'ServiceAccount', ...account }] : [],
      };
      return [role, binding];
    }),
  );
  return [{ apiVersion: 'v1', kind: 'ServiceAccount', metadata: account }, ...grants];
}
