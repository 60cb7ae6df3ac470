import { statSync } from 'node:fs';
import { join } from 'node:path';
import { clientName, PROBER } from '@muster/contracts';
import { MusterError, USUAL_PORTS } from '@muster/contracts/core';
import { addSettings, examples, type Flags } from '@muster/platform/command';
import {
  exposureSettings,
  listenForEndpoints,
  logSettings,
  port,
  readSettings,
  relaxHeapOnceLarge,
  requireLoopback,
  runProcess,
  setting,
  text,
  type Format,
  type Service,
} from '@muster/platform/runtime';
import type { Command } from 'commander';
import { services as catalog } from '../services.ts';
import { ALL, loadServices, startTogether } from './together.ts';

const initFolder: Format<string> = {
  placeholder: 'folder',
  parse(path) {
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return path;
    throw new MusterError('usage', `${path} is no folder; for several services, name the one from "muster init"`);
  },
};

/** Those that mean something else where several services share them. */
const processSettings = {
  credentials: setting(initFolder, 'the folder from "muster init", in which each service has its own'),
  host: setting(text('address'), 'where to serve the APIs, /healthz and /metrics', '127.0.0.1'),
  port: setting(port, `the port for the gateway, /healthz and /metrics, if not ${USUAL_PORTS.gateway}`),
  ...exposureSettings,
  ...logSettings,
};

const consulSettings = { consulPort: setting(port, "the port for Consul's API", String(USUAL_PORTS.consulApi)) };

function namesIn(list: string): string[] {
  const names = list
    .split(',')
    .map((name) => name.trim())
    .filter(Boolean);
  const wrong = names.find((name) => name !== 'all' && !Object.hasOwn(catalog, name));
  if (wrong === undefined && names.length > 0) return names;
  const cure = `name any of all, ${Object.keys(catalog).join(', ')}`;
  throw new MusterError('usage', `there is no service ${JSON.stringify(wrong ?? list)}; ${cure}`);
}

/** A bridge has credentials for each cluster, and a prober for each location. */
function credentialsOf({ name, settings }: Service, folder: string, flags: Flags): string {
  const place = settings.location ? 'location' : 'cluster';
  const own = readSettings(settings[place] ? { [place]: settings[place] } : {}, flags)[place] as string | undefined;
  if (settings[place] && own === undefined) throw new MusterError('usage', `${name} needs --${place}; give that`);
  return join(folder, clientName(name, own), 'credentials.json');
}

async function run(loaded: readonly Service[], named: readonly string[], flags: Flags): Promise<void> {
  const { credentials, insecureNoAuth, logLevel, ...address } = readSettings(processSettings, flags);
  if (credentials === undefined && !insecureNoAuth) requireLoopback(address.host);
  const { allow } = readSettings({ allow: setting(text('networks'), '') }, flags);
  const lacks: Readonly<Record<string, string | false>> = {
    auth: credentials === undefined && 'it needs --credentials',
    [PROBER]: allow === undefined && 'it needs --allow',
  };
  const isOptional = ({ name }: Service): boolean => !named.includes(name);
  const services = loaded.filter((service) => !(isOptional(service) && lacks[service.name]));
  const flagsOf = (service: Service): Flags => ({
    ...flags,
    credentials: credentials && credentialsOf(service, credentials, flags),
    ...(service.name === 'consul-api' && { port: String(readSettings(consulSettings, flags).consulPort) }),
  });
  // Every mistake is named before any service starts.
  for (const service of services) readSettings(service.settings, flagsOf(service));

  await runProcess(logLevel, async (host) => {
    relaxHeapOnceLarge(host.scope);
    const context = host.context('muster');
    let isStarting = true;
    context.readyWhen('started', () => (isStarting ? 'the services are starting' : undefined));
    if (!services.some(({ name }) => name === 'gateway'))
      await listenForEndpoints(context, address, USUAL_PORTS.gateway);
    const { absent } = await startTogether(host, services, { flagsOf, isOptional });
    isStarting = false;
    for (const { name } of loaded) {
      const reason = absent[name] ?? lacks[name];
      if (reason) context.log.info({ reason }, `running without ${name}`);
    }
  });
}

/** Makes a command `muster serve a,b,c` or `muster serve all`. */
export async function defineSeveral(command: Command, list: string): Promise<void> {
  const named = namesIn(list);
  const services = await loadServices(named.includes('all') ? [...ALL, ...named] : named);
  addSettings(command, {
    ...Object.fromEntries(services.flatMap(({ settings }) => Object.entries(settings))),
    ...(services.some(({ name }) => name === 'consul-api') && consulSettings),
    ...processSettings,
  }).action((flags: Flags) => run(services, named, flags));
  examples(command, {
    'With credentials': 'muster serve all --credentials /etc/muster/server',
    'With a bridge too': 'muster serve all,kube-bridge --cluster east',
    'Only some': 'muster serve registration,health-aggregation,gateway',
  });
}
