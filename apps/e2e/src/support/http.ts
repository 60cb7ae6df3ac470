import { send } from '@muster/testing';
import { expect } from 'vitest';

export { listenTo, problem, send } from '@muster/testing';

/** The workloads of one namespace, so that the tests of a fleet do not meet. */
export function workloadsIn(gateway, namespace) {
  const path = `/v1/namespaces/${namespace}/workloads`;
  const stateOf = async (name) => (await send(gateway, `GET ${path}/${name}`)).body.status?.state;
  return {
    path,
    /** Returns once the workload is healthy. */
    async add(name, spec = {}, labels = {}) {
      const body = { metadata: { labels }, spec: { service: 'web', address: '192.0.2.1', ...spec } };
      await expect.poll(async () => (await send(gateway, `PUT ${path}/${name}`, body)).status).toBeLessThan(300);
      await expect.poll(() => stateOf(name)).toBe('healthy');
    },
    /** Returns once the gateway has the health event. */
    async remove(name) {
      await send(gateway, `DELETE ${path}/${name}`);
      const health = `GET /v1/health?namespace=${namespace}&workload=${name}`;
      await expect.poll(async () => (await send(gateway, health)).body.items).toEqual([]);
    },
    set: (name, status) => send(gateway, `PUT ${path}/${name}/checks/deploy`, { status, role: 'readiness' }),
    stateOf,
  };
}
