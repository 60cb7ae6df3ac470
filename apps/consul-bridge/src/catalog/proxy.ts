import { isMap, MusterError, type Texts } from '@muster/contracts/core';
import { consulValue } from '@muster/domain/model';
import type { Service, Upstream } from './entries.ts';

const PROXY_PORT = 20_000;
const UPSTREAM_FORMS = 'NAME:PORT[:DATACENTER], NAME.svc[.DATACENTER.dc|.PEER.peer]:PORT or prepared_query:NAME:PORT';

/** The instance of an injected pod's sidecar. Throws if its annotations cannot be honoured. */
export function proxyServiceOf(service: Service, annotations: Texts): Service {
  const upstreams = consulValue(annotations, 'connect-service-upstreams')
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean);
  return {
    ...service,
    Kind: 'connect-proxy',
    ID: `${service.ID}-sidecar-proxy`,
    Service: `${service.Service}-sidecar-proxy`,
    Port: PROXY_PORT,
    Proxy: {
      DestinationServiceName: service.Service,
      DestinationServiceID: service.ID,
      ...(service.Port > 0 && { LocalServiceAddress: '127.0.0.1', LocalServicePort: service.Port }),
      Config: parseConfig(consulValue(annotations, 'proxy-config-map')),
      Upstreams: upstreams.length === 0 ? undefined : upstreams.map(parseUpstream),
    },
  };
}

/** As in consul-k8s, what is no JSON object is passed over. */
function parseConfig(text: string): object | undefined {
  try {
    const value: unknown = JSON.parse(text || '{}');
    return isMap(value) && Object.keys(value).length > 0 ? value : undefined;
  } catch {
    return undefined;
  }
}

function parseUpstream(item: string): Upstream {
  const refuse = (): never => {
    const place = 'the annotation consul.hashicorp.com/connect-service-upstreams';
    throw new MusterError('invalid', `${place} has ${JSON.stringify(item.slice(0, 200))}; write ${UPSTREAM_FORMS}`);
  };
  const parts = item.split(':').map((part) => part.trim());
  const isQuery = parts[0] === 'prepared_query';
  const [target = '', port = '', datacenter, ...rest] = isQuery ? parts.slice(1) : parts;
  const LocalBindPort = /^\d+$/.test(port) ? Number(port) : 0;
  if (target === '' || LocalBindPort < 1 || LocalBindPort > 65_535 || rest.length > 0) refuse();
  if (datacenter !== undefined && (isQuery || !/^[\w-]+$/.test(datacenter))) refuse();
  if (isQuery) return { DestinationType: 'prepared_query', DestinationName: target, LocalBindPort };
  if (target.split('.')[1] !== 'svc') {
    return { DestinationType: 'service', DestinationName: target, Datacenter: datacenter, LocalBindPort };
  }
  const [, name = '', dc, peer] = /^([^.]+)\.svc(?:\.([^.]+)\.dc|\.([^.]+)\.peer)?$/.exec(target) ?? refuse();
  const Datacenter = dc ?? datacenter;
  return { DestinationType: 'service', DestinationName: name, Datacenter, DestinationPeer: peer, LocalBindPort };
}
