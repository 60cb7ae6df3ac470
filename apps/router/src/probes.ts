import { get } from 'node:http';
import { SECOND } from '@muster/contracts/core';
import type { Context } from '@muster/platform/runtime';
import { MONITOR_PATH } from './haproxy/config.ts';

const TIMEOUT_MS = 2 * SECOND;

/** All that the probes need to know of the router. */
export interface Probed {
  /** Where the HTTP port can be reached. */
  readonly url: string;
  hasSynced(): boolean;
  /** Undefined if the proxy answers off the data path, or is meant to be gone. */
  whyProxyIsDead(): Promise<string | undefined>;
}

function whyNotServing(url: string | undefined): Promise<string | undefined> {
  if (url === undefined) return Promise.resolve('haproxy is starting');
  return new Promise((resolve) => {
    // A connection of its own each time: one that is kept would pass while new clients are turned away.
    get(url + MONITOR_PATH, { agent: false, signal: AbortSignal.timeout(TIMEOUT_MS) }, (response) => {
      const { statusCode = 0 } = response.resume();
      resolve(statusCode >= 200 && statusCode < 400 ? undefined : `haproxy answers with status ${statusCode}`);
    }).on('error', () => resolve(`haproxy does not answer at ${url}`));
  });
}

/** The OpenShift router's checks, under its names and in its order. They may be asked before there is a router. */
export function addProbes({ liveWhen, readyWhen, endpoints, scope }: Context, router: () => Probed | undefined): void {
  const backendHttp = (): Promise<string | undefined> => whyNotServing(router()?.url);
  liveWhen('controller', () => undefined);
  liveWhen('admin-socket', () => router()?.whyProxyIsDead());
  // Older manifests ask for this path. In the group, it would get a router restarted for being busy.
  endpoints.liveness.addAside('backend-http', backendHttp);

  readyWhen('backend-http', backendHttp);
  readyWhen('has-synced', () => (router()?.hasSynced() ? undefined : 'router not synced'));
  readyWhen('process-running', () => (scope.isOver() ? 'process is terminating' : undefined));
}
