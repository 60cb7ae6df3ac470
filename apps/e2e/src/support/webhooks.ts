import { apiCalls, SetCheck } from '@muster/contracts';
import { call } from '@muster/platform/nats';
import { fakeClock, startHttpServer } from '@muster/testing';
import { expect } from 'vitest';
import { applyOver, connectTo } from './bus.ts';
import { startFleet } from './fleet.ts';
import { manifest } from './scenarios.ts';
import { send, workloadsIn } from './http.ts';

export const KEY = Buffer.from('a key for the tests');
const SECRET = `whsec_${KEY.toString('base64')}`;

export const upTo = (count, first = 1) => Array.from({ length: count }, (_, i) => first + i);

/** Only the notifier is on the clock. */
export async function startNotifierFleet({ isProcess = false, also = [] } = {}) {
  const clock = fakeClock({ isTicking: true });
  const fleet = await startFleet({
    services: ['registration', 'health-aggregation', 'remediation', 'gateway', ...also],
  });
  const [notifier, bus] = await Promise.all([
    fleet.startService('notifier', { clock, isProcess }),
    connectTo(fleet.nats),
  ]);
  return { fleet, notifier, bus, clock };
}

/** A Webhook, and the server that it posts to. */
export async function hookIn(fleet, bus, namespace, name, spec = {}) {
  const server = await startHttpServer();
  const apply = (changes = {}) => {
    const usual = { url: `${server.url}/token`, secret: SECRET, timeout: '10m', events: { types: ['health'] } };
    return applyOver(bus, manifest('Webhook', name, { ...usual, ...spec, ...changes }), namespace);
  };
  await apply();
  const path = `/v1/namespaces/${namespace}/webhooks/${name}`;
  await expect.poll(async () => (await send(fleet, `GET ${path}`)).body.kind).toBe('Webhook');
  // Each is parsed once, since tests poll a thousand of them.
  const parsed = [];
  const bodies = () => {
    parsed.push(...server.requests.slice(parsed.length).map(({ body }) => JSON.parse(body)));
    return parsed;
  };
  /** Without repeats, in the order of first arrival. */
  const events = () => [...new Map(bodies().map((event) => [event.id, event])).values()];
  return {
    ...{ server, path, apply, bodies, events },
    delivery: async () => (await send(fleet, `GET ${path}`)).body.status?.delivery,
    /** A gap is listed as "missed". */
    revisionsOf: (workload) =>
      events()
        .filter(({ subject }) => subject === `workloads/${workload}`)
        .map(({ data }) => data.revision ?? 'missed'),
  };
}

/** Workloads that are healthy and in the default mesh or none, so that only `flap` changes them. */
export async function flappersIn(fleet, bus, namespace, names) {
  const workloads = workloadsIn(fleet, namespace);
  await Promise.all(names.map((name) => workloads.add(name)));
  await expect.poll(() => names.every((name) => fleet.health(name, namespace))).toBe(true);
  const failing = new Set();
  return async function flap(times, only = names, message = '') {
    const flapOne = async (workload) => {
      for (let i = 0; i < times; i++) {
        if (!failing.delete(workload)) failing.add(workload);
        const result = { name: 'deploy', status: failing.has(workload) ? 'failing' : 'passing', message };
        await call(
          bus,
          apiCalls.setCheck,
          SetCheck.create({ namespace, workload, result, added: { manager: 'test', role: 'readiness' } }),
        );
      }
    };
    await Promise.all(only.map(flapOne));
  };
}
