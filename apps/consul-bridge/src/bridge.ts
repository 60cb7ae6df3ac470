import type { Term } from '@muster/platform/election';
import type { AgentAddresses } from './agents/addresses.ts';
import type { Access } from './consul/access.ts';
import type { ConsulClient } from './consul/client.ts';
import type { Exports } from './exports.ts';
import type { Problems } from './problems.ts';
import type { ServiceNames } from './service-names.ts';
import type { BridgeSettings } from './settings.ts';

/** What the paths into Consul share while this replica leads. */
export interface Bridge {
  readonly term: Term;
  readonly settings: BridgeSettings;
  readonly access: Access;
  /** Whoever answers at CONSUL_HTTP_ADDR. */
  readonly servers: ConsulClient;
  readonly exports: Exports;
  readonly names: ServiceNames;
  readonly agentAddresses: AgentAddresses;
  readonly problems: Problems;
}
