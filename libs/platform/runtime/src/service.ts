import { limitHeap, type HeapSize } from './heap.ts';
import { runProcess, type Context } from './host.ts';
import { endpointSettings, exposureSettings, listenForEndpoints, requireLoopback } from './listen.ts';
import { logSettings, readSettings, type Setting, type Settings } from './settings.ts';

type Flags = Readonly<Record<string, string | boolean | undefined>>;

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
  start(context: Context, settings: Values): Promise<string> | string | undefined;
}

export interface Service {
  readonly name: string;
  /** Its own settings. */
  readonly settings: Readonly<Record<string, Setting<unknown>>>;
  /** Those that it has besides as a process of its own. */
  readonly processSettings: Readonly<Record<string, Setting<unknown>>>;
  /** Starts it inside a process that is already running. */
  start(context: Context, flags: Flags): Promise<string | undefined>;
  /** Makes it this process, until that is told to stop. */
  run(flags: Flags): Promise<void>;
}

export function defineService<Values>(definition: Definition<Values>): Service {
  const { name, settings, endpointPort } = definition;
  return {
    name,
    settings,
    processSettings: {
      ...(endpointPort === undefined ? {} : endpointSettings(endpointPort)),
      ...exposureSettings,
      ...logSettings,
    },
    start: async (context, flags) => definition.start(context, readSettings(settings, flags)),
    run: async (flags) => {
      const values = readSettings(settings, flags);
      const address = endpointPort === undefined ? undefined : readSettings(endpointSettings(endpointPort), flags);
      const { host = '127.0.0.1', credentials } = { ...address, ...values } as { host?: string; credentials?: unknown };
      if (!credentials && !readSettings(exposureSettings, flags).insecureNoAuth) requireLoopback(host);
      if (definition.heap) limitHeap(definition.heap);
      await runProcess(readSettings(logSettings, flags).logLevel, async (host) => {
        const context = host.context(name);
        let started = false;
        context.readyWhen('started', () => (started ? undefined : 'the service is starting'));
        if (address && endpointPort !== undefined) await listenForEndpoints(context, address, endpointPort);
        if (definition.hasOwnReadiness) host.endpoints.readiness.clear();
        await definition.start(context, values);
        started = true;
      });
    },
  };
}
