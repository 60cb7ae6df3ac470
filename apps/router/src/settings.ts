import { isDnsLabel, isLooseDnsName, MusterError, USUAL_PORTS } from '@muster/contracts/core';
import {
  ipAddress,
  port,
  secondsOrDuration,
  setting,
  text,
  toggle,
  wholeNumber,
  type Format,
  type ValuesOf,
} from '@muster/platform/runtime';
import { domainSettings, serviceKey, viewSettings } from '@muster/views/traffic';

interface TcpRoute {
  readonly port: number;
  /** NAMESPACE/SERVICE */
  readonly service: string;
  readonly portName?: string;
  readonly tag?: string;
}

export type RouterSettings = ValuesOf<typeof routerSettings>;

const TCP_ROUTE = /^(?<port>\d+)=(?<namespace>[^/]+)\/(?<name>[^:@]+)(?::(?<portName>[^@]+))?(?:@(?<tag>.+))?$/;

function parseTcpRoute(given: string): TcpRoute {
  const { port = '', namespace = '', name = '', portName, tag } = TCP_ROUTE.exec(given.trim())?.groups ?? {};
  if (!isDnsLabel(namespace) || !isLooseDnsName(name)) {
    const cure = 'write PORT=NAMESPACE/SERVICE[:PORT_NAME][@TAG], as in 5432=default/db';
    throw new MusterError('invalid', `${JSON.stringify(given)} is not a route; ${cure}`);
  }
  return { port: wholeNumber(1, 65535).parse(port), service: serviceKey(namespace, name), portName, tag };
}

const tcpRoutes: Format<TcpRoute[]> = {
  placeholder: 'routes',
  isList: true,
  parse: (given) => (given === '' ? [] : given.split(',').map(parseTcpRoute)),
};

export const routerSettings = {
  bind: setting(ipAddress, 'where to take traffic', '127.0.0.1'),
  httpPort: setting(port, 'the port for HTTP, which is routed by Host', String(USUAL_PORTS.router)),
  certificates: setting(text('folder'), 'serve HTTPS too, with the certificates in this folder as it changes'),
  httpsPort: setting(wholeNumber(1, 65535, 'port'), 'the port for HTTPS', '7483'),
  tcp: setting(tcpRoutes, 'TCP routes, each PORT=NAMESPACE/SERVICE[:PORT_NAME][@TAG], with commas between', ''),
  ...domainSettings,
  ...viewSettings,
  maxConnections: setting(wholeNumber(1, 1_000_000), 'how many clients at once; without it, what open files allow'),
  haproxy: setting(text('file'), 'the HAProxy to run; without it, the one on PATH or in /usr/sbin'),
  bindPortsAfterSync: {
    ...setting(toggle, 'keep the traffic ports closed until the first full state is read', 'true'),
    foreignVariable: 'ROUTER_BIND_PORTS_AFTER_SYNC',
  },
  gracefulShutdownDelay: {
    ...setting(secondsOrDuration, 'how long to go on serving, not ready, after SIGTERM', '45s'),
    foreignVariable: 'ROUTER_GRACEFUL_SHUTDOWN_DELAY',
  },
  maxShutdownTimeout: {
    ...setting(secondsOrDuration, 'how long open connections then get to finish', '30s'),
    foreignVariable: 'ROUTER_MAX_SHUTDOWN_TIMEOUT',
  },
};
