import protobuf from 'protobufjs';

/** As much of Envoy's v3 API as Muster reads and writes. Only the numbers and the types must agree with Envoy's. */
const { root } = protobuf.parse(`
  syntax = "proto3";
  message Empty {}
  message Any { string type_url = 1; bytes value = 2; }
  message Number { uint32 value = 1; }
  message Duration { uint32 seconds = 1; }
  message Value { string string_value = 3; }
  message Struct { map<string, Value> fields = 1; }
  message Status { string message = 2; }

  message Locality { string region = 1; string zone = 2; string sub_zone = 3; }
  message Node { string id = 1; Struct metadata = 3; Locality locality = 4; }
  message DiscoveryRequest {
    Node node = 2; repeated string resource_names = 3; string type_url = 4; string response_nonce = 5;
    Status error_detail = 6;
  }
  message DiscoveryResponse { string version_info = 1; repeated Any resources = 2; string type_url = 4; string nonce = 5; }

  message SocketAddress { string address = 2; uint32 port_value = 3; }
  message Address { SocketAddress socket_address = 1; }
  message ConfigSource { Empty ads = 3; uint32 resource_api_version = 6; }
  message Filter { string name = 1; Any typed_config = 4; }

  message ApiListener { Any api_listener = 1; }
  message FilterChain { repeated Filter filters = 3; }
  message Listener { string name = 1; Address address = 2; repeated FilterChain filter_chains = 3; ApiListener api_listener = 19; }
  message Rds { ConfigSource config_source = 1; string route_config_name = 2; }
  message HttpConnectionManager { string stat_prefix = 2; Rds rds = 3; repeated Filter http_filters = 5; }
  message Router {}

  message RouteMatch { optional string prefix = 1; }
  message RouteAction { string cluster = 1; Duration timeout = 8; }
  message Route { RouteMatch match = 1; RouteAction route = 2; }
  message VirtualHost { string name = 1; repeated string domains = 2; repeated Route routes = 3; }
  message RouteConfiguration { string name = 1; repeated VirtualHost virtual_hosts = 2; bool ignore_port_in_host_matching = 14; }

  message EdsClusterConfig { ConfigSource eds_config = 1; }
  message CommonLbConfig { Empty locality_weighted_lb_config = 3; }
  message Cluster {
    string name = 1; uint32 type = 2; EdsClusterConfig eds_cluster_config = 3; Duration connect_timeout = 4;
    CommonLbConfig common_lb_config = 27; map<string, Any> typed_extension_protocol_options = 36;
  }
  message EitherProtocol { Empty http_protocol_options = 1; Empty http2_protocol_options = 2; }
  message HttpProtocolOptions { EitherProtocol use_downstream_protocol_config = 4; }

  message AdditionalAddress { Address address = 1; }
  message Endpoint { Address address = 1; repeated AdditionalAddress additional_addresses = 4; }
  message LbEndpoint { Endpoint endpoint = 1; uint32 health_status = 2; Number load_balancing_weight = 4; }
  message LocalityLbEndpoints {
    Locality locality = 1; repeated LbEndpoint lb_endpoints = 2; Number load_balancing_weight = 3; uint32 priority = 5;
  }
  message ClusterLoadAssignment { string cluster_name = 1; repeated LocalityLbEndpoints endpoints = 2; }
`);

const PACKAGES = {
  Listener: 'config.listener',
  RouteConfiguration: 'config.route',
  Cluster: 'config.cluster',
  ClusterLoadAssignment: 'config.endpoint',
  HttpConnectionManager: 'extensions.filters.network.http_connection_manager',
  Router: 'extensions.filters.http.router',
  HttpProtocolOptions: 'extensions.upstreams.http',
};

type MessageName = keyof typeof PACKAGES;

export type Any = Readonly<{ typeUrl: string; value: Uint8Array }>;
export type Locality = Readonly<{ region: string; zone: string }>;

export interface DiscoveryRequest {
  readonly node: Readonly<{
    id: string;
    metadata: Readonly<{ fields: Readonly<Record<string, Readonly<{ stringValue: string }>>> }> | null;
    locality: Locality | null;
  }> | null;
  readonly resourceNames: readonly string[];
  readonly typeUrl: string;
  readonly responseNonce: string;
  readonly errorDetail: Readonly<{ message: string }> | null;
}

export type DiscoveryResponse = Readonly<{
  versionInfo: string;
  resources: readonly Any[];
  typeUrl: string;
  nonce: string;
}>;

export const fullNameOf = (name: MessageName): string => `envoy.${PACKAGES[name]}.v3.${name}`;
export const typeUrlOf = (name: MessageName): string => `type.googleapis.com/${fullNameOf(name)}`;

export const pack = (name: MessageName, message: object): Any => ({
  typeUrl: typeUrlOf(name),
  value: root.lookupType(name).encode(message).finish(),
});

const [requests, responses] = [root.lookupType('DiscoveryRequest'), root.lookupType('DiscoveryResponse')];

export const decodeRequest = (bytes: Buffer): DiscoveryRequest => requests.decode(bytes) as unknown as DiscoveryRequest;
export const encodeResponse = (response: DiscoveryResponse): Buffer => responses.encode(response).finish() as Buffer;
