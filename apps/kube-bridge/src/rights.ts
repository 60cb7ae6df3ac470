import type { ResourceType } from '@muster/platform/kube';
import type { Right } from './adapter.ts';

type Type = Pick<ResourceType, 'group' | 'plural' | 'isCustom'>;

export const toUse = ({ group, plural }: Type, verbs: readonly string[], subresource?: string): Right => ({
  apiGroups: [group],
  resources: [subresource === undefined ? plural : `${plural}/${subresource}`],
  verbs,
});

/** The cure for a Secret that the bridge may not get. */
export const toGrantSecrets = (namespace = ''): string =>
  `add ${namespace} to "muster kubernetes rbac --secret-namespaces", or to the chart's kubernetes.secretNamespaces`;

/** The cure for a ClusterRole that the bridge may not bind. */
export const toGrantRole = (role: string): string =>
  `add ${role} to "muster kubernetes rbac --bind-roles", or to the chart's kubernetes.bindRoles`;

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
