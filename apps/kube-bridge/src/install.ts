import { MusterError } from '@muster/contracts/core';
import type { Adapter } from './adapter.ts';
import { SECRETS } from './core-types.ts';
import { TO_IDENTIFY } from './identity.ts';
import { toUse } from './rights.ts';

const RBAC = 'rbac.authorization.k8s.io';
const EVENTS = { group: '', plural: 'events' };
const CLUSTER_ROLES = { group: RBAC, plural: 'clusterroles' };
const ACCOUNT = 'muster-kube-bridge';

interface Installation {
  readonly namespace: string;
  readonly adapters: readonly Adapter[];
  /** Those of the adapters that may write. */
  readonly manage: readonly Adapter[];
  /** Where the adapters that need Secrets may get them. */
  readonly secretNamespaces: readonly string[];
  /** The ClusterRoles that the adapters which copy RoleBindings may bind. */
  readonly bindRoles: readonly string[];
}

function secretsGrant(namespace: string, account: object): object[] {
  const metadata = { name: 'muster-secrets', namespace };
  const roleRef = { apiGroup: RBAC, kind: 'Role', name: metadata.name };
  const subjects = [{ kind: 'ServiceAccount', ...account }];
  return [
    { apiVersion: `${RBAC}/v1`, kind: 'Role', metadata, rules: [toUse(SECRETS, ['get'])] },
    { apiVersion: `${RBAC}/v1`, kind: 'RoleBinding', metadata, roleRef, subjects },
  ];
}

/** The bridge's account and rights. A mode that is not chosen is bound to nobody, so that applying this revokes it. */
export function accessObjects({ namespace, adapters, manage, secretNamespaces, bindRoles }: Installation): object[] {
  const needsSecrets = adapters.some(
    (adapter) => adapter.readsSecrets === 'observe' || (adapter.readsSecrets && manage.includes(adapter)),
  );
  if (secretNamespaces.length > 0 && !needsSecrets) {
    const cure = 'leave it out, or add cluster-api to --adapters or resources to --manage';
    throw new MusterError('usage', `--secret-namespaces is given, but no adapter reads Secrets; ${cure}`);
  }
  // A rule that names no role would cover them all.
  const binds = bindRoles.length > 0 ? [{ ...toUse(CLUSTER_ROLES, ['bind']), resourceNames: bindRoles }] : [];
  const account = { name: ACCOUNT, namespace };
  const grants = adapters.flatMap((adapter) =>
    (['observe', 'manage'] as const).flatMap((mode) => {
      const { observe: reads, manage: writes } = adapter.rights;
      const observe = [...reads, TO_IDENTIFY];
      const further = [...writes, toUse(EVENTS, ['create']), ...(adapter.bindsRoles ? binds : [])];
      const rules = mode === 'observe' ? observe : [...observe, ...further];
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
  const secrets = [...new Set(secretNamespaces)].flatMap((each) => secretsGrant(each, account));
  return [{ apiVersion: 'v1', kind: 'ServiceAccount', metadata: account }, ...grants, ...secrets];
}
