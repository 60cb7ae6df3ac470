import {
  descendantsOf,
  metricIn,
  RouterClient,
  startInstance,
  startNats,
  startPublisher,
  startService,
} from '@muster/testing';
import { reservePort } from '@muster/testing/lab';
import { router } from '../index.ts';

export const UNREADY = { state: 'unready', routable: false };
export const SILENT = { state: 'unknown', routable: false, lastReportedState: 'healthy', failOpen: true };
export const REMOVED = { state: 'removed', routable: false };

/** A store, the means to put instances in it, and two servers for them to lead to. */
export async function startBackends() {
  const nats = await startNats();
  const [put, a, b] = await Promise.all([startPublisher(nats), startInstance('a'), startInstance('b')]);
  return { nats, put, a, b };
}

/** Unless `env` says otherwise, it stops without delay. */
export async function startRouter(nats, { args = [], env = {}, ...options } = {}) {
  const port = await reservePort();
  const quick = { ROUTER_GRACEFUL_SHUTDOWN_DELAY: '0', ROUTER_MAX_SHUTDOWN_TIMEOUT: '0' };
  const service = await startService(router, {
    ...options,
    args: ['--http-port', String(port), ...args],
    env: { PATH: process.env.PATH, MUSTER_NATS_URL: nats.url, ...quick, ...env },
  });
  return Object.assign(new RouterClient(port), service, {
    async probe(path) {
      const response = await fetch(service.url + path);
      return `${response.status} ${await response.text()}`;
    },
    metric: async (name) => metricIn(await (await fetch(`${service.url}/metrics`)).text(), `muster_${name}`),
  });
}

/** The ids of the HAProxy processes that the test's routers run. */
export const haproxies = () =>
  descendantsOf(process.pid)
    .filter(({ command }) => /^\S*haproxy -db/.test(command))
    .map(({ pid }) => pid);
