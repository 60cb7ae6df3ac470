import type { Adapter } from './adapter.ts';
import { toUse } from './rights.ts';

const RBAC = 'rbac.authorization.k8s.io';
const EVENTS = { group: '', plural: 'events' };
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
      const { observe, manage: writes } = adapter.rights;
      const rules = mode === 'observe' ? observe : [...observe, ...writes, toUse(EVENTS, ['create'])];
      const metadata = { name: `muster-${adapter.name}-${mode}` };
      const isGranted = mode === 'observe' || manage.includes(adapter);
      const binding = {
        apiVersion: `${RBAC}/v1`,
        kind: 'ClusterRoleBinding',
        metadata,
        roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: metadata.name },
        subjects: isGranted ? [{ kind: 'ServiceAccount', ...account }] : [],
      };
      return [{ apiVersion: `${RBAC}/v1`, kind: 'ClusterRole', metadata, rules }, binding];
    }),
  );
  return [{ apiVersion: 'v1', kind: 'ServiceAccount', metadata: account }, ...grants];
}
