export interface BootstrapFacts {
  readonly host: string;
  readonly port: number;
  readonly id: string;
  /** region/zone/subzone */
  readonly locality: string;
  readonly token: string | undefined;
  /** The path of the authority's file, if the server has TLS. */
  readonly ca: string | undefined;
}

function nodeOf({ id, locality, token }: BootstrapFacts, more?: object): object {
  const [region, zone, subZone] = locality.split('/').map((part) => part || undefined);
  return { id, cluster: 'muster', locality: { region, zone, sub_zone: subZone }, metadata: { token, ...more } };
}

export function grpcBootstrap(facts: BootstrapFacts): object {
  const { host, port, ca } = facts;
  const credentials = ca === undefined ? { type: 'insecure' } : { type: 'tls', config: { ca_certificate_file: ca } };
  const uri = `${host.includes(':') ? `[${host}]` : host}:${port}`;
  return {
    xds_servers: [{ server_uri: uri, channel_creds: [credentials], server_features: ['xds_v3'] }],
    node: nodeOf(facts),
  };
}

const typed = (name: string, fields: object): object => ({ '@type': `type.googleapis.com/${name}`, ...fields });

function envoyTls(host: string, ca: string): object {
  const name = { san_type: /^[\d.]+$|:/.test(host) ? 'IP_ADDRESS' : 'DNS', matcher: { exact: host } };
  const validation_context = { trusted_ca: { filename: ca }, match_typed_subject_alt_names: [name] };
  return {
    name: 'envoy.transport_sockets.tls',
    typed_config: typed('envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext', {
      common_tls_context: { alpn_protocols: ['h2'], validation_context },
    }),
  };
}

export function envoyBootstrap(facts: BootstrapFacts, listenPort: number): object {
  const { host, port, ca } = facts;
  const options = 'envoy.extensions.upstreams.http.v3.HttpProtocolOptions';
  const endpoint = { address: { socket_address: { address: host, port_value: port } } };
  const cluster = {
    name: 'muster-xds',
    type: 'STRICT_DNS',
    typed_extension_protocol_options: {
      [options]: typed(options, { explicit_http_config: { http2_protocol_options: {} } }),
    },
    load_assignment: { cluster_name: 'muster-xds', endpoints: [{ lb_endpoints: [{ endpoint }] }] },
    transport_socket: ca && envoyTls(host, ca),
  };
  const byAds = { ads: {}, resource_api_version: 'V3' };
  const ads_config = {
    api_type: 'GRPC',
    transport_api_version: 'V3',
    grpc_services: [{ envoy_grpc: { cluster_name: cluster.name } }],
  };
  return {
    node: nodeOf(facts, { listenPort: String(listenPort) }),
    dynamic_resources: { ads_config, cds_config: byAds, lds_config: byAds },
    static_resources: { clusters: [cluster] },
  };
}
