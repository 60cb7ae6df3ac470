import type { KeyPair } from '@muster/platform/http';
import { hostAndPort } from '@muster/platform/runtime';
import type { Backend } from '../backend.ts';
import type { Routes } from '../routes.ts';
import type { RouterSettings } from '../settings.ts';

export const CONFIG_FILE = 'haproxy.cfg';
export const HOSTS_FILE = 'hosts.map';
const CERTIFICATES_FILE = 'certificates.list';
/** HAProxy answers this itself. It is the OpenShift router's path, which load balancers may already ask for. */
export const MONITOR_PATH = '/_______internal_router_healthz';

const refusal = (message: string): string =>
  `status 503 content-type text/plain lf-string "${message}\\n" hdr x-content-type-options nosniff`;

const serverLines = (backend: Backend): string[] =>
  Array.from(backend.servers(), ([name, { endpoint, weight, isEnabled }]) => {
    return `  server ${name} ${endpoint} weight ${weight}${isEnabled ? '' : ' disabled'}`;
  });

export interface ConfigFacts extends RouterSettings {
  readonly keyPairs: readonly KeyPair[];
  /** Otherwise it listens on nothing but its admin socket. */
  readonly isOpen: boolean;
}

/** With no proxy in front to provide TLS, a client's own word on its scheme is not believed. */
const httpsLines = ({ bind, httpsPort }: ConfigFacts): string => `
  bind ${hostAndPort(bind, httpsPort)} ssl crt-list ${CERTIFICATES_FILE} ssl-min-ver TLSv1.2 alpn h2,http/1.1
  http-request set-header X-Forwarded-Proto %[ssl_fc,iif(https,http)]`;

function renderConfig(routes: Routes, settings: ConfigFacts, socket: string): string {
  const { bind, httpPort, domain, maxConnections, keyPairs, isOpen } = settings;
  const global = `global
  stats socket unix@${socket} mode 600 level admin expose-fd listeners
  stats maxconn 100
  # A second router on the same port must fail, not take half of the traffic.
  noreuseport
  ${maxConnections === undefined ? 'fd-hard-limit 131072' : `maxconn ${maxConnections}`}
`;
  if (!isOpen) return global;

  const http = `
defaults
  mode http
  balance roundrobin
  retries 3
  option redispatch 1
  option forwardfor
  # Closing an idle connection at a reload would race with the client's next request.
  option idle-close-on-response
  timeout connect 2s
  timeout http-request 10s
  timeout http-keep-alive 1m
  timeout client 5m
  timeout server 5m
  timeout tunnel 1h
  # A rule on nbsrv would not do: in a process that drains, that counts no server.
  http-error ${refusal('No instance of %[var(txn.host)] is routable, or none answers. See why with: muster get workloads')}

frontend http
  bind ${hostAndPort(bind, httpPort)}${keyPairs.length > 0 ? httpsLines(settings) : ''}
  monitor-uri ${MONITOR_PATH}
  http-request set-var(txn.host) req.hdr(host),field(1,:),lower,rtrim(.)
  http-request set-var(txn.backend) var(txn.host),map_str(${HOSTS_FILE})
  http-request return ${refusal(`No instance serves HTTP as %[var(txn.host)]. Ask for the host SERVICE.NAMESPACE.${domain}, of a service in the mesh with a port named http or only one port.`)} unless { var(txn.backend) -m found }
  use_backend %[var(txn.backend)]
`;
  const tcp = `
defaults
  mode tcp
  balance roundrobin
  retries 3
  option redispatch 1
  option tcpka
  timeout connect 2s
  timeout client 1h
  timeout server 1h
`;
  return [
    global + http,
    ...routes.http.flatMap((backend) => [`backend ${backend.name}`, ...serverLines(backend)]),
    tcp,
    ...routes.tcp.flatMap(({ port, backend }) => [
      `listen ${backend.name}`,
      `  bind ${hostAndPort(bind, port)}`,
      ...serverLines(backend),
    ]),
    '',
  ].join('\n');
}

/** By name. They name each other relative to HAProxy's own folder. */
export function renderFiles(routes: Routes, facts: ConfigFacts, socket: string): Record<string, string> {
  const certificates = facts.keyPairs.map(
    ({ cert, key }, index) => [`${index}.pem`, cert === key ? cert : `${cert}\n${key}`] as const,
  );
  return {
    [CONFIG_FILE]: renderConfig(routes, facts, socket),
    [HOSTS_FILE]: routes.http.map(({ host, name }) => (host === undefined ? '' : `${host} ${name}\n`)).join(''),
    [CERTIFICATES_FILE]: certificates.map(([name]) => `${name}\n`).join(''),
    ...Object.fromEntries(certificates),
  };
}
