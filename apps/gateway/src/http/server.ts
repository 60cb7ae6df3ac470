import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { SECOND } from '@muster/contracts/core';
import { listen, type Address } from '@muster/platform/runtime';
import type { Store } from '@muster/platform/store';
import { withOpenApi } from '../routes/openapi.ts';
import { createApp, type AppSettings } from './app.ts';
import type { Callers } from './callers.ts';
import type { Route } from './route.ts';
import { readTls, type TlsFiles } from './tls.ts';

/** Probes and scrapes come by any name, and must be answered in any state. */
const ENDPOINT_PATH = /^\/(healthz|metrics)($|[/?])/;
/** Longer than the minute for which load balancers keep an idle connection, so they never reuse a closing one. */
const KEEP_ALIVE_MS = 75 * SECOND;
const SHUTDOWN_GRACE_MS = SECOND;

/** Serves the routes, their description and the process's endpoints on one port, and returns its URL. */
export async function serve(
  store: Store,
  settings: Address & AppSettings & TlsFiles,
  callers: Callers,
  routes: readonly Route[],
): Promise<string> {
  const { endpoints, scope, log } = store.bus.context;
  const tls = readTls(settings);
  const app = createApp(store, settings, callers, withOpenApi(routes), (handle) => {
    const options = { keepAliveTimeout: KEEP_ALIVE_MS, ...tls };
    const listener: RequestListener = (request, response) => {
      if (ENDPOINT_PATH.test(request.url ?? '')) endpoints.serve(request, response);
      else handle(request, response);
    };
    return tls ? createTlsServer(options, listener) : createServer(options, listener);
  });
  await app.ready();
  const url = await listen(app.server, { host: settings.host, port: settings.port });
  scope.defer(async () => {
    // Requests that are under way get a moment to finish.
    const cancel = store.bus.scope.clock.after(SHUTDOWN_GRACE_MS, () => app.server.closeAllConnections());
    await once(app.server.close(), 'close');
    cancel();
  });
  log.info({ url }, 'listening');
  return url;
}
