import { logSettings, port, setting, text, toggle, type Service, type Setting } from '@muster/runtime';
import type { Flags } from '../options.ts';

export const LOOPBACK = '127.0.0.1';
export const USUAL_PORTS = { gateway: 7400, nats: 4222, router: 7480 };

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
  logLevel: { ...logSettings.logLevel, fallback: 'warn' },
};

/** Whoever moves the gateway wants a second fleet beside the usual one, so NATS moves too. */
export const natsPortOf = (settings: Readonly<{ port: number; natsPort: number | undefined }>): number =>
  settings.natsPort ?? (settings.port === USUAL_PORTS.gateway ? USUAL_PORTS.nats : 0);

export const routerPortOf = (settings: Readonly<{ port: number; routerPort: number | undefined }>): number =>
  settings.routerPort ?? (settings.port === USUAL_PORTS.gateway ? USUAL_PORTS.router : 0);

/** No load balancer stands before it, so it need not linger when it is stopped. */
export const routerFlags = (httpPort: number): Flags => ({
  bind: LOOPBACK,
  httpPort: String(httpPort),
  bindPortsAfterSync: true,
  gracefulShutdownDelay: '0s',
  maxShutdownTimeout: '0s',
});

/** Given as flags, which win over variables: a stray MUSTER_HOST must not open a fleet that has no credentials. */
export const fixedFlags = (natsUrl: string, gatewayPort: number): Flags => ({
  natsUrl,
  host: LOOPBACK,
  port: String(gatewayPort),
  credentials: undefined,
  tlsCert: undefined,
  tlsKey: undefined,
});

/** The services' own settings that are left to the user. */
export function sharedSettings(services: readonly Service[]): Record<string, Setting<unknown>> {
  const fixed = { ...fixedFlags('', 0), ...routerFlags(0) };
  return Object.fromEntries(
    services.flatMap((service) => Object.entries(service.settings)).filter(([name]) => !(name in fixed)),
  );
}
