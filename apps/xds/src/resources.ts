// A service's listener, route, cluster and endpoints all have its host name as their name.
import type { Group } from './assignment.ts';
import { fullNameOf, pack, type Any } from './messages.ts';

/** The name of the one listener that an Envoy gets, and of its routes. No service has it. */
export const ALL_SERVICES = 'muster';

const [API_V3, EDS, HEALTHY] = [2, 3, 1];
const BY_ADS = { ads: {}, resourceApiVersion: API_V3 };

const addressOf = (address: string, portValue: number): object => ({ socketAddress: { address, portValue } });

const connectionManager = (routeConfigName: string): Any =>
  pack('HttpConnectionManager', {
    statPrefix: 'muster',
    rds: { configSource: BY_ADS, routeConfigName },
    httpFilters: [{ name: 'envoy.filters.http.router', typedConfig: pack('Router', {}) }],
  });

/** For a gRPC client. */
export const apiListener = (name: string): Any =>
  pack('Listener', { name, apiListener: { apiListener: connectionManager(name) } });

export function proxyListener(host: string, port: number): Any {
  const filter = {
    name: 'envoy.filters.network.http_connection_manager',
    typedConfig: connectionManager(ALL_SERVICES),
  };
  return pack('Listener', {
    name: ALL_SERVICES,
    address: addressOf(host, port),
    filterChains: [{ filters: [filter] }],
  });
}

/** Envoy's own timeout of 15 s would end streams. */
const virtualHost = (cluster: string, domain: string): object => ({
  name: cluster,
  domains: [domain],
  routes: [{ match: { prefix: '' }, route: { cluster, timeout: {} } }],
});

export const serviceRoutes = (name: string): Any =>
  pack('RouteConfiguration', { name, virtualHosts: [virtualHost(name, '*')] });

export const proxyRoutes = (names: readonly string[]): Any =>
  pack('RouteConfiguration', {
    name: ALL_SERVICES,
    virtualHosts: names.map((name) => virtualHost(name, name)),
    ignorePortInHostMatching: true,
  });

/** Envoy speaks to an instance as it was spoken to, so gRPC stays HTTP/2. */
const AS_DOWNSTREAM = pack('HttpProtocolOptions', {
  useDownstreamProtocolConfig: { httpProtocolOptions: {}, http2ProtocolOptions: {} },
});

export const cluster = (name: string): Any =>
  pack('Cluster', {
    name,
    type: EDS,
    edsClusterConfig: { edsConfig: BY_ADS },
    connectTimeout: { seconds: 5 },
    commonLbConfig: { localityWeightedLbConfig: {} },
    typedExtensionProtocolOptions: { [fullNameOf('HttpProtocolOptions')]: AS_DOWNSTREAM },
  });

export const loadAssignment = (clusterName: string, groups: readonly Group[]): Any =>
  pack('ClusterLoadAssignment', {
    clusterName,
    endpoints: groups.map(({ locality, priority, weight, endpoints }) => ({
      locality,
      priority,
      loadBalancingWeight: { value: weight },
      lbEndpoints: endpoints.map(({ addresses: [first = '', ...others], port, weight: own }) => ({
        endpoint: {
          address: addressOf(first, port),
          additionalAddresses: others.map((other) => ({ address: addressOf(other, port) })),
        },
        healthStatus: HEALTHY,
        loadBalancingWeight: { value: own },
      })),
    })),
  });
