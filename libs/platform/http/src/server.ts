import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { SECOND } from '@muster/contracts/core';
import { listen, type Address, type Context } from '@muster/platform/runtime';
import { followTls, type TlsFiles } from './tls.ts';

/** Probes and scrapes come by any name, and must be answered in any state. */
const ENDPOINT_PATH = /^\/(healthz|metrics)($|[/?])/;
/** Longer than the minute for which load balancers keep an idle connection, so they never reuse a closing one. */
const KEEP_ALIVE_MS = 75 * SECOND;
const SHUTDOWN_GRACE_MS = SECOND;

/** It serves the process's endpoints too. */
export function createHttpServer(context: Context, files: TlsFiles, handle: RequestListener): Server {
  const options = { keepAliveTimeout: KEEP_ALIVE_MS };
  const listener: RequestListener = (request, response) => {
    if (ENDPOINT_PATH.test(request.url ?? '')) context.endpoints.serve(request, response);
    else handle(request, response);
  };
  const pair = followTls(context, files, (renewed) => server.setSecureContext(renewed));
  if (!pair) return createServer(options, listener);
  const server = createTlsServer({ ...options, ...pair }, listener);
  return server;
}

/** Returns its URL. At the end, requests that are under way get a moment to finish. */
export async function listenUntilEnd(
  { scope, clock }: Context,
  server: Server,
  { host, port }: Address,
  flag?: string,
): Promise<string> {
  const url = await listen(server, { host, port }, flag);
  scope.defer(async () => {
    const cancel = clock.after(SHUTDOWN_GRACE_MS, () => server.closeAllConnections());
    await once(server.close(), 'close');
    cancel();
  });
  return url;
}
