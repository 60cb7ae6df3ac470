import { USUAL_PORTS } from '@muster/contracts/core';
import type { Flags } from '@muster/platform/command';
import { logSettings, port, setting, text, toggle, type Service, type Setting } from '@muster/platform/runtime';

export const LOOPBACK = '127.0.0.1';
/** By this name `muster doctor` knows the server, whose settings no client can see. */
export const DEV_SERVER_NAME = 'muster-dev';
/** A real Consul may have 8500. Where one of these is taken, a free port serves. */
export const PREFERRED_PORTS = { consulPort: 7485, xdsPort: USUAL_PORTS.xds };

export const devSettings = {
  demo: setting(toggle, 'add a few HTTP servers under agents, one of which fails now and then', 'false'),
  dataDir: setting(
    text('folder'),
    'where data is kept; without it, under $XDG_DATA_HOME/muster, or with --demo in a temporary folder',
  ),
  port: setting(port, "the gateway's port; with 0, every port is a free one", String(USUAL_PORTS.gateway)),
  natsPort: setting(port, `the port of NATS; without it ${USUAL_PORTS.nats}, or a free one if --port is changed`),
  routerPort: setting(
    port,
    `the router's HTTP port; without it ${USUAL_PORTS.router}, or a free one if --port is changed`,
  ),
  dnsPort: setting(port, `the port for DNS; without it ${USUAL_PORTS.dns}, or a free one if --port is changed`),
  consulPort: setting(port, `the port for Consul's API; without it ${PREFERRED_PORTS.consulPort}, or a free one`),
  xdsPort: setting(port, `the port for xDS; without it ${PREFERRED_PORTS.xdsPort}, or a free one`),
  logLevel: { ...logSettings.logLevel, fallback: 'warn' },
};

type Ports = Readonly<Record<'port' | 'natsPort' | 'routerPort' | 'dnsPort', number>>;

/** Whoever moves the gateway wants a second fleet beside the usual one, so the other ports move too. */
export function portsOf({ port, natsPort, routerPort, dnsPort }: Partial<Ports> & Pick<Ports, 'port'>): Ports {
  const usual = (name: keyof typeof USUAL_PORTS): number => (port === USUAL_PORTS.gateway ? USUAL_PORTS[name] : 0);
  return {
    port,
    natsPort: natsPort ?? usual('nats'),
    routerPort: routerPort ?? usual('router'),
    dnsPort: dnsPort ?? usual('dns'),
  };
}

/** Given as flags, which win over variables: a stray MUSTER_HOST must not open a fleet that has no credentials. */
export const fixedFlags = (natsUrl: string, ports: Ports): Flags => ({
  natsUrl,
  host: LOOPBACK,
  bind: LOOPBACK,
  port: String(ports.port),
  httpPort: String(ports.routerPort),
  dnsPort: String(ports.dnsPort),
  credentials: undefined,
  tlsCert: undefined,
  tlsKey: undefined,
  bindPortsAfterSync: true,
  location: 'local',
  // Only this machine's users can apply a workload.
  allow: '0.0.0.0/0,::/0',
  // No load balancer stands before the router, so it need not linger when it is stopped.
  gracefulShutdownDelay: '0s',
  maxShutdownTimeout: '0s',
});

/** The services' own settings that are left to the user. */
export function sharedSettings(services: readonly Service[]): Record<string, Setting<unknown>> {
  const fixed = fixedFlags('', portsOf({ port: 0 }));
  return Object.fromEntries(
    services
      .flatMap((service) => Object.entries(service.settings))
      .filter(([name]) => !(name in fixed || name in PREFERRED_PORTS)),
  );
}
