import { limitHeap, type HeapSize } from './heap.ts';
import { runProcess, type Context, type Host } from './host.ts';
import { endpointSettings, exposureSettings, listenForEndpoints, requireLoopback } from './listen.ts';
import { logSettings, readSettings, type Flags, type Setting, type Settings } from './settings.ts';

interface Definition<Values> {
  readonly name: string;
  readonly settings: Settings<Values>;
  /** The usual port for `/healthz` and `/metrics`. A service without one serves `context.endpoints` itself. */
  readonly endpointPort?: number;
  /** Its readiness has none but the checks that `start` adds at once. They must fail while it starts and stops. */
  readonly hasOwnReadiness?: boolean;
  /** How far it trades time for memory, as a process of its own. */
  readonly heap?: HeapSize;
  /** Must not wait for the bus. A service that listens returns where. */
  start(context: Context, settings: Values, env: NodeJS.ProcessEnv): Promise<string> | string | undefined;
}

export interface Service {
  readonly name: string;
  /** Its own settings. */
  readonly settings: Readonly<Record<string, Setting<unknown>>>;
  /** Those that it has besides as a process of its own. */
  readonly processSettings: Readonly<Record<string, Setting<unknown>>>;
  /** Starts it inside a process that is already running. */
  start(context: Context, flags: Flags): Promise<string | undefined>;
  /** Checks its settings, and gives the function that starts it alone in a host. That returns where it serves HTTP. */
  prepare(flags: Flags, env: NodeJS.ProcessEnv): (host: Host) => Promise<string | undefined>;
  /** Makes it this process, until that is told to stop. */
  run(flags: Flags): Promise<void>;
}

export function defineService<Values>(definition: Definition<Values>): Service {
  const { name, settings, endpointPort } = definition;

  const prepare: Service['prepare'] = (flags, env) => {
    const values = readSettings(settings, flags, env);
    const address = endpointPort === undefined ? undefined : readSettings(endpointSettings(endpointPort), flags, env);
    const { host = '127.0.0.1', credentials } = { ...address, ...values } as { host?: string; credentials?: unknown };
    if (!credentials && !readSettings(exposureSettings, flags, env).insecureNoAuth) requireLoopback(host);
    return async (host) => {
      const context = host.context(name);
      let started = false;
      context.readyWhen('started', () => (started ? undefined : 'the service is starting'));
      const url = address && (await listenForEndpoints(context, address, endpointPort ?? 0));
      if (definition.hasOwnReadiness) host.endpoints.readiness.clear();
      const ownUrl = await definition.start(context, values, env);
      started = true;
      return url ?? ownUrl;
    };
  };

  const ofEndpoints = endpointPort === undefined ? {} : endpointSettings(endpointPort);
  return {
    name,
    settings,
    processSettings: {
      ...Object.fromEntries(Object.entries<Setting<unknown>>(ofEndpoints).filter(([own]) => !(own in settings))),
      ...exposureSettings,
      ...logSettings,
    },
    prepare,
    start: async (context, flags) => definition.start(context, readSettings(settings, flags), process.env),
    run: async (flags) => {
      const start = prepare(flags, process.env);
      if (definition.heap) limitHeap(definition.heap);
      await runProcess(readSettings(logSettings, flags).logLevel, start);
    },
  };
}
