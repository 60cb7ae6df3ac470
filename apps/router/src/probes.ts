import { get } from 'node:http';
import { SECOND } from '@muster/contracts/core';
import type { Clock, Context } from '@muster/platform/runtime';
import { MONITOR_PATH } from './haproxy/config.ts';
import type { HaproxySupervisor } from './haproxy/supervisor.ts';

const TIMEOUT_MS = 2 * SECOND;

/** `url` is where the HTTP port can be reached. */
export type Probed = Readonly<{ url: string; haproxy: HaproxySupervisor }>;

function whyNotServing(url: string | undefined, clock: Clock): Promise<string | undefined> {
  if (url === undefined) return Promise.resolve('haproxy is starting');
  return new Promise((resolve) => {
    // A connection of its own each time: one that is kept would pass while new clients are turned away.
    get(url + MONITOR_PATH, { agent: false, signal: clock.timeout(TIMEOUT_MS) }, (response) => {
      const { statusCode = 0 } = response.resume();
      resolve(statusCode >= 200 && statusCode < 400 ? undefined : `haproxy answers with status ${statusCode}`);
    }).on('error', () => resolve(`haproxy does not answer at ${url}`));
  });
}

/** The OpenShift router's checks, under its names and in its order. They may be asked before there is a router. */
export function addProbes({ liveWhen, readyWhen, endpoints, scope }: Context, router: () => Probed | undefined): void {
  const backendHttp = (): Promise<string | undefined> => whyNotServing(router()?.url, scope.clock);
  liveWhen('controller', () => undefined);
  liveWhen('admin-socket', () => router()?.haproxy.whyDead());
  // Older manifests ask for this path. In the group, it would get a router restarted for being busy.
  endpoints.liveness.addAside('backend-http', backendHttp);

  readyWhen('backend-http', backendHttp);
  readyWhen('has-synced', () => (router()?.haproxy.hasLoaded ? undefined : 'router not synced'));
  readyWhen('process-running', () => (scope.isOver() ? 'process is terminating' : undefined));
}
