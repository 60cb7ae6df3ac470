// What the `filter` of each route may select.
import type { Shape } from './filter.ts';

const TEXTS: Shape = { '*': 'text' };
const ENDPOINTS: Shape = { '*': { Address: 'text', Port: 'number' } };
const WEIGHTS: Shape = { Passing: 'number', Warning: 'number' };
const PROXY: Shape = { DestinationServiceName: 'text', DestinationServiceID: 'text' };
const CONNECT: Shape = { Native: 'boolean' };
const HOST = { ID: 'text', Node: 'text', Address: 'text', Datacenter: 'text', TaggedAddresses: TEXTS } as const;

export const NODE: Shape = { ...HOST, Meta: TEXTS };

export const SERVICE: Shape = {
  ...{ Kind: 'text', ID: 'text', Service: 'text', Tags: 'texts', Address: 'text', Port: 'number', Meta: TEXTS },
  ...{ TaggedAddresses: ENDPOINTS, Weights: WEIGHTS, EnableTagOverride: 'boolean', Proxy: PROXY, Connect: CONNECT },
};

export const CHECK: Shape = {
  ...{ Node: 'text', CheckID: 'text', Name: 'text', Status: 'text', Notes: 'text', Output: 'text', Type: 'text' },
  ...{ ServiceID: 'text', ServiceName: 'text', ServiceTags: 'texts' },
};

export const HEALTH_ENTRY: Shape = { Node: NODE, Service: SERVICE, Checks: [CHECK] };

export const CATALOG_ENTRY: Shape = {
  ...HOST,
  ...{ NodeMeta: TEXTS, ServiceKind: 'text', ServiceID: 'text', ServiceName: 'text', ServiceTags: 'texts' },
  ...{ ServiceAddress: 'text', ServicePort: 'number', ServiceMeta: TEXTS, ServiceTaggedAddresses: ENDPOINTS },
  ...{ ServiceWeights: WEIGHTS, ServiceEnableTagOverride: 'boolean', ServiceProxy: PROXY, ServiceConnect: CONNECT },
};
