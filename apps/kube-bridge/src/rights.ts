import type { ResourceType } from '@muster/platform/kube';
import type { Adapter, Right } from './adapter.ts';

type Type = Pick<ResourceType, 'group' | 'plural' | 'isCustom'>;

export const toUse = ({ group, plural }: Type, verbs: readonly string[], subresource?: string): Right => ({
  apiGroups: [group],
  resources: [subresource === undefined ? plural : `${plural}/${subresource}`],
  verbs,
});

/** What informers for these types need. */
export function toWatch(...types: readonly Type[]): Right[] {
  const resourceNames = types.filter(({ isCustom }) => isCustom).map(({ group, plural }) => `${plural}.${group}`);
  const definitions = {
    apiGroups: ['apiextensions.k8s.io'],
    resources: ['customresourcedefinitions'],
    verbs: ['get'],
    resourceNames,
  };
  return [
    ...types.map((type) => toUse(type, ['get', 'list', 'watch'])),
    ...(resourceNames.length > 0 ? [definitions] : []),
  ];
}

export type Mode = 'observe' | 'manage';

/** The ClusterRole that an adapter needs in a mode. */
export function roleOf(
  { name, rights }: Adapter,
  mode: Mode,
): { readonly metadata: { readonly name: string } } & Record<string, unknown> {
  const writes = [...rights.manage, toUse({ group: '', plural: 'events' }, ['create'])];
  return {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRole',
    metadata: { name: `muster-${name}-${mode}` },
    rules: [...rights.observe, ...(mode === 'manage' ? writes : [])],
  };
}
