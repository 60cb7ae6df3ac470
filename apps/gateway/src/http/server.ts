import { createHttpServer, listenUntilEnd, type TlsFiles } from '@muster/platform/http';
import type { Address } from '@muster/platform/runtime';
import type { Store } from '@muster/platform/store';
import type { Callers } from '@muster/views/callers';
import { withOpenApi } from '../routes/openapi.ts';
import { createApp, type AppSettings } from './app.ts';
import type { Route } from './route.ts';

/** Serves the routes, their description and the process's endpoints on one port, and returns its URL. */
export async function serve(
  store: Store,
  settings: Address & AppSettings & TlsFiles,
  callers: Callers,
  routes: readonly Route[],
): Promise<string> {
  const { context } = store.bus;
  const app = createApp(store, settings, callers, withOpenApi(routes), (handle) =>
    createHttpServer(context, settings, handle),
  );
  await app.ready();
  const url = await listenUntilEnd({ ...context, clock: store.bus.scope.clock }, app.server, settings);
  context.log.info({ url }, 'listening');
  return url;
}
