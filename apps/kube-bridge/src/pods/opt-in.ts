import { consulValue, parseGoBoolean, type PodFacts } from '@muster/domain/model';
import type { KubeObject } from '@muster/platform/kube';
import { MANAGE_ANNOTATION } from '../adapter.ts';
import type { Pod } from './types.ts';

const REGISTER = 'muster.dev/register';
const ALWAYS_SKIPPED = ['kube-system', 'kube-public', 'local-path-storage'];

export interface NamespaceLists {
  readonly allowNamespaces: readonly string[];
  readonly denyNamespaces: readonly string[];
}

export function isSkipped(namespace: string, { allowNamespaces, denyNamespaces }: NamespaceLists): boolean {
  const isIn = (list: readonly string[]): boolean => list.includes('*') || list.includes(namespace);
  return isIn(ALWAYS_SKIPPED) || isIn(denyNamespaces) || !isIn(allowNamespaces);
}

export const isInjected = ({ metadata }: Pod): boolean =>
  consulValue(metadata.annotations, 'connect-inject-status') === 'injected';

export function consulRoleOf(pod: Pod): PodFacts['consul'] {
  const { labels, annotations } = pod.metadata;
  if (!isInjected(pod)) return parseGoBoolean(consulValue(annotations, 'connect-inject')) ? 'managed' : '';
  return consulValue(labels, 'connect-inject-managed-by') === 'consul-k8s-endpoints-controller' ? 'managed' : 'legacy';
}

const registers = ({ metadata }: KubeObject): boolean | undefined =>
  parseGoBoolean(metadata.annotations?.[REGISTER] ?? metadata.labels?.[REGISTER]);

export const isHandedOver = (service: KubeObject): boolean =>
  service.metadata.annotations?.[MANAGE_ANNOTATION] === 'true';

/** Whether the pod is to be a workload on account of this Service. The pod's own word comes first. */
export function isOptedIn(pod: Pod, service: KubeObject): boolean {
  const only = consulValue(pod.metadata.annotations, 'kubernetes-service');
  if (only !== '' && only !== service.metadata.name) return false;
  // This label is the only way to make consul-k8s let go of one Service.
  if (parseGoBoolean(consulValue(service.metadata.labels, 'service-ignore')) && !isHandedOver(service)) return false;
  return registers(pod) ?? (consulRoleOf(pod) !== '' || registers(service) === true);
}

/** Whether the pod stays listed, without traffic, while it shuts down. */
export const drains = ({ metadata: { annotations } }: Pod): boolean =>
  parseGoBoolean(consulValue(annotations, 'enable-sidecar-proxy-lifecycle')) !== false &&
  consulValue(annotations, 'sidecar-proxy-lifecycle-shutdown-grace-period-seconds') !== '0';
