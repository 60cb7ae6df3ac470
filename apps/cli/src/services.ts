import type { Service } from '@muster/platform/runtime';

export interface LazyService {
  readonly summary: string;
  /** It shows what others store, and cannot make the store itself. */
  readonly isOutput?: boolean;
  load(): Promise<Service>;
}

/** What `muster serve` offers and `muster dev` starts, by name. */
export const services: Readonly<Record<string, LazyService>> = {
  registration: {
    summary: 'keeps the roll of workloads, groups and agents',
    load: async () => (await import('@muster/apps/registration')).registration,
  },
  'health-aggregation': {
    summary: 'turns leases and check results into health events',
    load: async () => (await import('@muster/apps/health-aggregation')).healthAggregation,
  },
  membership: {
    summary: 'places namespaces in meshes',
    load: async () => (await import('@muster/apps/membership')).membership,
  },
  remediation: {
    summary: 'repairs unhealthy workloads, within budgets',
    load: async () => (await import('@muster/apps/remediation')).remediation,
  },
  incidents: {
    summary: 'groups outages by their cause, so that each pages once',
    load: async () => (await import('@muster/apps/incidents')).incidents,
  },
  prober: {
    summary: 'checks what cannot run an agent, from one location',
    load: async () => (await import('@muster/apps/prober')).prober,
  },
  notifier: {
    summary: 'sends events to webhooks',
    load: async () => (await import('@muster/apps/notifier')).notifier,
  },
  gateway: {
    summary: 'serves resources, health and events over HTTP',
    load: async () => (await import('@muster/apps/gateway')).gateway,
  },
  dns: {
    summary: 'answers DNS queries with routable instances',
    isOutput: true,
    load: async () => (await import('@muster/apps/dns')).dns,
  },
  router: {
    summary: 'runs an HAProxy that sends traffic to routable instances',
    isOutput: true,
    load: async () => (await import('@muster/apps/router')).router,
  },
  'consul-api': {
    summary: "answers Consul's HTTP API for one mesh",
    isOutput: true,
    load: async () => (await import('@muster/apps/consul-api')).consulApi,
  },
  xds: {
    summary: 'tells gRPC clients and Envoy of routable instances',
    isOutput: true,
    load: async () => (await import('@muster/apps/xds')).xds,
  },
  auth: {
    summary: 'keeps tokens, and lets agents and subscribers on to the bus',
    load: async () => (await import('@muster/apps/auth')).auth,
  },
  'kube-bridge': {
    summary: 'connects one Kubernetes cluster',
    load: async () => (await import('@muster/apps/kube-bridge')).kubeBridge,
  },
  'consul-bridge': {
    summary: "keeps Consul's catalog in step with one mesh",
    load: async () => (await import('@muster/apps/consul-bridge')).consulBridge,
  },
};
