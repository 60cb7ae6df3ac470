import { isIP } from 'node:net';
import { normaliseName } from '@muster/domain/model';

/** The starts of families of keys, such as acl_token and acl_datacenter. */
const FAMILIES =
  /^(acl|advertise|auto|bootstrap|disable|enable|encrypt|gossip|log|primary|raft|reconnect|retry|serf|start_join|tls|ui|verify)(_|$)/;

const OTHERS = new Set(
  `addresses alt_domain audit autopilot bind_addr ca_file ca_path cache cert_file check_output_max_size
  check_update_interval client_addr cloud config_entries connect data_dir datacenter default_intention_policy
  default_query_time discard_check_output discovery_max_stale dns_config domain experiments http_config key_file
  leave_on_terminate license_path limits locality max_query_time node_id node_meta node_name non_voting_server partition peering performance
  pid_file ports protocol read_replica recursors rejoin_after_leave reporting rpc segment segments server server_name
  server_rejoin_age_max session_ttl_min skip_leave_on_interrupt syslog_facility tagged_addresses telemetry
  translate_wan_addrs unix_sockets use_streaming_backend watches xds`.split(/\s+/),
);

/** Whether a key at the top of a file configures Consul's agent itself. */
export const isSetting = (key: string): boolean => FAMILIES.test(key.toLowerCase()) || OTHERS.has(key.toLowerCase());

const isOneAddress = (value: unknown): value is string =>
  typeof value === 'string' && isIP(value) !== 0 && !/^[0.:]+$|%/.test(value);

interface ConsulNode {
  /** As an agent may have it. */
  readonly name: string | undefined;
  /** That of each service without its own. */
  readonly address: string | undefined;
}

/** What the settings spell out about the node. Later files win. */
export function nodeIn(files: readonly Readonly<Record<string, unknown>>[]): ConsulNode {
  const last = (key: string): unknown => files.findLast((settings) => settings[key])?.[key];
  const [name, address] = [last('node_name'), last('advertise_addr') ?? last('bind_addr')];
  return {
    name: typeof name === 'string' ? normaliseName(name.toLowerCase()) : undefined,
    address: isOneAddress(address) ? address : undefined,
  };
}
