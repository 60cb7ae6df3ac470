import { MusterError } from '@muster/contracts/core';
import { peerSettings } from '@muster/platform/election';
import {
  duration,
  oneOf,
  networkList,
  setting,
  text,
  toggle,
  wholeNumber,
  type Format,
  type ValuesOf,
} from '@muster/platform/runtime';
import { viewSettings } from '@muster/views/traffic';

export type BridgeSettings = ValuesOf<typeof bridgeSettings> & Readonly<{ cluster: string }>;

const interval: typeof duration = {
  ...duration,
  parse(given) {
    const ms = duration.parse(given);
    if (ms < 100) throw new MusterError('usage', `${JSON.stringify(given)} is too short; give 100ms or more`);
    return ms;
  },
};

const nameList: Format<string[]> = {
  placeholder: 'names',
  isList: true,
  parse: (given) => given.split(',').map((name) => name.trim()),
};

export const bridgeSettings = {
  cluster: setting(text('name'), 'marks its instances in Consul, so no other bridge may have it (required)'),
  ...peerSettings,
  mesh: viewSettings.mesh,
  managedPods: setting(oneOf('place', ['catalog', 'agent']), "in the catalog, or on their nodes' agents", 'catalog'),
  adopt: setting(toggle, "take over consul-k8s's instances of every Service, once it is gone", 'false'),
  auditInterval: setting(interval, 'how often to look for what Consul or an agent has lost', '10s'),
  orphanGrace: setting(
    interval,
    'how long to keep an instance that the store knows nothing of, or a vacant name',
    '1h',
  ),
  callTimeout: setting(interval, 'how long Consul or an agent may take to answer', '5s'),
  sharedServices: setting(nameList, 'services whose instances from several namespaces are meant to be one in Consul'),
  agentNetworks: setting(networkList, "the only agents that get the token; by default those on pods' hosts"),
  agentScheme: setting(
    oneOf('scheme', ['http', 'https']),
    "of the agents on pods' nodes; by default that of CONSUL_HTTP_ADDR",
  ),
  agentPort: setting(wholeNumber(1, 65535, 'port'), 'of those agents; by default 8500, or 8501 with https'),
};
