import type { Workload } from '@muster/contracts';
import type { Texts } from '@muster/contracts/core';

/** The check that carries a pod's readiness in Kubernetes. Its writer is the bridge of the pod's cluster. */
export const POD_CHECK = 'kubernetes';

/** Annotations and labels under this prefix are consul-k8s's. A pod's workload has those of the pod. */
export const CONSUL_PREFIX = 'consul.hashicorp.com/';

/** What the Kubernetes bridge notes on a pod's workload. Empty stands for none. */
export interface PodFacts {
  readonly name: string;
  readonly uid: string;
  /** The Kubernetes Service, whose name may differ from the workload's `service`. */
  readonly service: string;
  readonly node: string;
  readonly hostIp: string;
  /** The name of the port to give where only one can be given. */
  readonly mainPort: string;
  /** For a pod with Consul's annotations. A legacy pod registers itself in Consul. */
  readonly consul: '' | 'managed' | 'legacy';
  /** It has Consul's sidecar proxy. */
  readonly isInjected: boolean;
  readonly isTerminating: boolean;
  /** For a pod with Consul's annotations, the uid of the ready Consul agent on its node. A new one knows nothing. */
  readonly consulAgent: string;
  /** Its Service has been handed over from consul-k8s. */
  readonly isHandedOver: boolean;
  /** All its traffic is redirected through its proxy. */
  readonly isTransparent: boolean;
  /** For a transparent proxy, the Service's cluster IP and port, by which other pods call it: IP:PORT. */
  readonly virtualAddress: string;
  /** The probes that the injector has pointed at the proxy, each a line of PROXY_PORT:PORT:PATH. */
  readonly exposedPaths: string;
}

export const POD_ANNOTATIONS = {
  name: 'muster.dev/pod-name',
  uid: 'muster.dev/pod-uid',
  service: 'muster.dev/kubernetes-service',
  node: 'muster.dev/node-name',
  hostIp: 'muster.dev/host-ip',
  mainPort: 'muster.dev/main-port',
  consul: 'muster.dev/consul',
  isInjected: 'muster.dev/injected',
  isTerminating: 'muster.dev/terminating',
  consulAgent: 'muster.dev/consul-agent',
  isHandedOver: 'muster.dev/handed-over',
  isTransparent: 'muster.dev/transparent-proxy',
  virtualAddress: 'muster.dev/virtual-address',
  exposedPaths: 'muster.dev/exposed-paths',
} as const satisfies Record<keyof PodFacts, string>;

export function podAnnotationsOf(facts: PodFacts): Texts {
  const given = (Object.keys(POD_ANNOTATIONS) as (keyof PodFacts)[]).filter((fact) => facts[fact]);
  return Object.fromEntries(given.map((fact) => [POD_ANNOTATIONS[fact], String(facts[fact])]));
}

/** Undefined unless the workload was made from a pod. */
export function podFactsOf({ metadata, status }: Workload): PodFacts | undefined {
  if (status.source?.kind !== 'Pod') return undefined;
  const read = (fact: keyof PodFacts): string => metadata.annotations[POD_ANNOTATIONS[fact]] ?? '';
  const consul = read('consul');
  return {
    name: read('name'),
    uid: read('uid'),
    service: read('service'),
    node: read('node'),
    hostIp: read('hostIp'),
    mainPort: read('mainPort'),
    consul: consul === 'managed' || consul === 'legacy' ? consul : '',
    isInjected: read('isInjected') === 'true',
    isTerminating: read('isTerminating') === 'true',
    consulAgent: read('consulAgent'),
    isHandedOver: read('isHandedOver') === 'true',
    isTransparent: read('isTransparent') === 'true',
    virtualAddress: read('virtualAddress'),
    exposedPaths: read('exposedPaths'),
  };
}

/** One of Consul's annotations or labels, by its name after the prefix. Empty if it is absent. */
export const consulValue = (texts: Texts | undefined, name: string): string => texts?.[CONSUL_PREFIX + name] ?? '';

const withPodName = (value: string, pod: string): string => (value === '$POD_NAME' ? pod : value);

export function consulTagsOf(annotations: Texts | undefined, pod: string): string[] {
  const tags = ['service-tags', 'connect-service-tags']
    .flatMap((name) => consulValue(annotations, name).split(/(?<!\\),/))
    .map((tag) => withPodName(tag.replaceAll('\\,', ',').trim(), pod));
  return [...new Set(tags)].filter((tag) => tag !== '');
}

/** Removal finds an instance by these, so no annotation may change them. */
const RESERVED_META = ['pod-name', 'pod-uid', 'k8s-service-name', 'k8s-namespace', 'managed-by', 'synthetic-node'];
const META_PREFIX = `${CONSUL_PREFIX}service-meta-`;

/** The meta that a pod's annotations add to its instance in Consul. */
export function consulMetaOf(annotations: Texts, pod: string): Texts {
  return Object.fromEntries(
    Object.entries(annotations).flatMap(([name, value]) => {
      const key = name.startsWith(META_PREFIX) ? name.slice(META_PREFIX.length) : '';
      return key === '' || RESERVED_META.includes(key) ? [] : [[key, withPodName(value, pod)]];
    }),
  );
}

/** A boolean as Go writes it. */
export function parseGoBoolean(text = ''): boolean | undefined {
  if (/^(1|t|T|true|True|TRUE)$/.test(text)) return true;
  return /^(0|f|F|false|False|FALSE)$/.test(text) ? false : undefined;
}
