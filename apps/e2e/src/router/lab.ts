import { once } from 'node:events';
import { Agent, createServer, get } from 'node:http';
import { text } from 'node:stream/consumers';
import { HealthEvent, healthEvents } from '@muster/contracts';
import { Bus } from '@muster/platform/nats';
import { Store } from '@muster/platform/store';
import { descendantsOf, metricIn, onCleanup, testContext } from '@muster/testing';
import { isInstalled, reservePort } from '@muster/testing/lab';
import { describe, vi } from 'vitest';

export const describeWithHaproxy = describe.runIf(isInstalled('haproxy'));

export const mesh = 'muster-system/default';
export const UNREADY = { state: 'unready', routable: false };
export const SILENT = { state: 'unknown', routable: false, lastReportedState: 'healthy', failOpen: true };
export const REMOVED = { state: 'removed', routable: false };

export const instance = (service, workload, fields = {}) =>
  HealthEvent.create({
    ...{ namespace: 'default', service, workload, mesh, state: 'healthy', routable: true, weight: 1 },
    ...{ address: '127.0.0.1', ports: { http: 8080 }, ...fields },
  });

/** Stands in for health-aggregation: returns a function that stores an instance's event. */
export async function startPublisher(nats) {
  const store = new Store(Bus.forService(testContext('publisher'), { natsUrl: nats.url }));
  const table = store.table(healthEvents);
  store.start();
  await vi.waitUntil(() => store.synced, 30_000);
  return (service, workload, fields) => {
    const event = instance(service, workload, fields);
    return table.update(healthEvents.keyOf(event), () => event);
  };
}

/** Answers with its name. It holds requests for /slow/NAME until `release`. */
export async function startInstance(name) {
  const held = [];
  const server = createServer((request, response) =>
    request.url === `/slow/${name}` ? held.push(response) : response.end(name),
  );
  await once(server.listen(await reservePort(), '127.0.0.1'), 'listening');
  const stop = () => void server.close().closeAllConnections();
  onCleanup(stop);
  const release = () => held.splice(0).forEach((response) => response.end(name));
  return { name, ports: { http: server.address().port }, held, release, stop };
}

/** The body of a 200, else the status and the body, else the error's code. */
export const ask = (port, host, { path = '/', agent = false } = {}) =>
  new Promise((resolve) => {
    const fail = (error) => resolve(error.code);
    get({ host: '127.0.0.1', port, path, agent, headers: { host } }, (response) =>
      text(response).then(
        (body) => resolve(response.statusCode === 200 ? body : `${response.statusCode} ${body}`),
        fail,
      ),
    ).on('error', fail);
  });

export async function startRouter(fleet, { args = [], ...options } = {}) {
  const port = await reservePort();
  const member = await fleet.startService('router', { ...options, args: ['--http-port', String(port), ...args] });
  const request = (service, more) => ask(port, `${service}.default.muster`, more);
  return Object.assign(member, {
    port,
    request,
    /** How many of so many requests got each answer. */
    async tally(service, count = 12) {
      const counts = {};
      for (let i = 0; i < count; i++) {
        const answer = await request(service);
        counts[answer] = (counts[answer] ?? 0) + 1;
      }
      return counts;
    },
    async probe(path) {
      const response = await fetch(member.url + path);
      return `${response.status} ${await response.text()}`;
    },
    metric: async (name) => metricIn(await (await fetch(`${member.url}/metrics`)).text(), `muster_${name}`),
    haproxies: () =>
      descendantsOf(member.process.pid)
        .filter(({ command }) => /^\S*haproxy -db/.test(command))
        .map(({ pid }) => pid),
    /** Clients that ask without pause, half of them over connections that they keep. */
    load(service) {
      const answers = [];
      let isOver = false;
      const clients = [false, false, new Agent({ keepAlive: true }), new Agent({ keepAlive: true })].map(
        async (agent) => {
          while (!isOver) answers.push(await request(service, { agent }));
          if (agent) agent.destroy();
        },
      );
      async function stop() {
        isOver = true;
        await Promise.all(clients);
      }
      onCleanup(stop);
      return { answers, stop };
    },
  });
}
