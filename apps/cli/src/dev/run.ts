import { createServer } from 'node:net';
import { join } from 'node:path';
import { MusterError, USUAL_PORTS } from '@muster/contracts/core';
import type { Flags } from '@muster/platform/command';
import { findNatsServer, SMALL_NATS_ENV, startNatsServer } from '@muster/platform/nats-server';
import { describeExit } from '@muster/platform/process';
import {
  flagOf,
  listen,
  readSettings,
  relaxHeapOnceLarge,
  runProcess,
  type Host,
  type Service,
} from '@muster/platform/runtime';
import { domainSettings } from '@muster/views/traffic';
import { startTogether, type Started } from '../serve/together.ts';
import { services as catalog } from '../services.ts';
import { banner } from './banner.ts';
import { claimDataDir, publishEndpoints } from './data-dir.ts';
import { startDemo } from './demo.ts';
import { invocation } from './invocation.ts';
import {
  DEV_SERVER_NAME,
  devSettings,
  fixedFlags,
  LOOPBACK,
  portsOf,
  PREFERRED_PORTS,
  sharedSettings,
} from './settings.ts';

/** Makes this process NATS's parent and every service, until it is told to stop. Parts stop in reverse order. */
export async function runDev(services: readonly Service[], flags: Flags): Promise<void> {
  const settings = readSettings(devSettings, flags);
  const ports = portsOf(settings);
  // Mistakes are named before anything is downloaded or written.
  readSettings(sharedSettings(services), flags);
  const { domain } = readSettings(domainSettings, flags);
  await demandFreePorts(ports);
  const [consulPort, xdsPort] = [await choosePort('consulPort', settings), await choosePort('xdsPort', settings)];

  await runProcess(settings.logLevel, async (host) => {
    const { scope } = host;
    relaxHeapOnceLarge(scope);
    process.on('SIGHUP', () => host.exit());
    const dataDir = await claimDataDir(scope, settings);
    const nats = await startNats(host, join(dataDir.path, 'nats'), ports.natsPort);
    const shared = { ...flags, ...fixedFlags(nats, ports), xdsPort: String(xdsPort) };
    const flagsOf = ({ name }: Service): Flags =>
      name === 'consul-api' ? { ...shared, port: String(consulPort) } : shared;
    const { addresses, absent } = await startServices(host, services, flagsOf);
    const { 'consul-api': consul = '', ...others } = addresses;
    const endpoints = { ...others, consul, nats };
    const demo = settings.demo ? await startDemo(host.context('demo'), join(dataDir.path, 'demo'), nats) : undefined;

    scope.signal.throwIfAborted();
    await publishEndpoints(scope, dataDir, endpoints);
    process.stdout.write(banner({ muster: invocation(), endpoints, absent, domain, dataDir, demo }));
    demo?.showEvents();
  });
}

async function demandFreePorts(portsBySetting: Readonly<Record<string, number>>): Promise<void> {
  for (const [name, port] of Object.entries(portsBySetting)) {
    const server = createServer((socket) => socket.destroy());
    await listen(server, { host: LOOPBACK, port }, flagOf(name));
    await new Promise((resolve) => server.close(resolve));
  }
}

async function choosePort(
  name: keyof typeof PREFERRED_PORTS,
  settings: Readonly<Partial<Record<typeof name, number>> & { port: number }>,
): Promise<number> {
  const given = settings[name];
  const port = given ?? (settings.port === USUAL_PORTS.gateway ? PREFERRED_PORTS[name] : 0);
  try {
    await demandFreePorts({ [name]: port });
    return port;
  } catch (error) {
    if (given !== undefined) throw error;
    return 0;
  }
}

async function startNats(host: Host, dataDir: string, port: number): Promise<string> {
  const binary = await findNatsServer({ onProgress: (message) => process.stderr.write(`${message}\n`) });
  host.scope.signal.throwIfAborted();
  const starting = startNatsServer({ binary, dataDir, port, name: DEV_SERVER_NAME, env: SMALL_NATS_ENV });
  host.scope.defer(async () => (await starting.catch(() => undefined))?.stop());
  const server = await starting;
  void server.exited.then((exit) => {
    host.exit(new MusterError('unavailable', `NATS ${describeExit(exit)}; its last words:\n${server.log()}`));
  });
  return server.url;
}

/** Waits until all are ready. The outputs come last, or they would warn that the store is missing. */
async function startServices(
  host: Host,
  services: readonly Service[],
  flagsOf: (service: Service) => Flags,
): Promise<Started> {
  const start = async (areOutputs: boolean): Promise<Started> => {
    const some = services.filter(({ name }) => Boolean(catalog[name]?.isOutput) === areOutputs);
    const started = await startTogether(host, some, { flagsOf, isOptional: () => true });
    await untilReady(host);
    return started;
  };
  const [core, outputs] = [await start(false), await start(true)];
  return { addresses: { ...core.addresses, ...outputs.addresses }, absent: { ...core.absent, ...outputs.absent } };
}

async function untilReady({ endpoints, scope }: Host): Promise<void> {
  while (!(await endpoints.readiness.passes())) {
    await scope.sleep(20);
    scope.signal.throwIfAborted();
  }
}
