import { HealthEvent, healthEvents } from '@muster/contracts';
import { onCleanup } from '@muster/testing';
import { expect } from 'vitest';
import { connectTo } from './bus.ts';
import { send } from './http.ts';

export const range = (first, last) => Array.from({ length: last - first + 1 }, (_, i) => first + i);

/** The revisions of each workload, in the order given. */
export function revisionsIn(events) {
  const revisions = {};
  for (const { workload, revision } of events) (revisions[workload] ??= []).push(revision);
  return revisions;
}

/** Stores events as health-aggregation would, for a fleet that has only a gateway. */
export async function eventWriter(fleet, namespace) {
  const bus = await connectTo(fleet.nats);
  const revisions = new Map();
  /** One change for each name, in order. Returns once the gateway has the last. */
  return async function write(workloads, fields = {}) {
    const events = [workloads].flat().map((workload) => {
      const revision = (revisions.get(workload) ?? 0) + 1;
      revisions.set(workload, revision);
      const usual = { namespace, service: 'web', state: 'healthy', time: new Date().toISOString() };
      return HealthEvent.create({ ...usual, workload, uid: workload, revision, ...fields });
    });
    const store = (event) =>
      bus.connection.request(healthEvents.keyOf(event), HealthEvent.encode(event), { timeout: 60_000 });
    await Promise.all(events.map(store));
    const { workload, revision, state } = events.at(-1);
    const seen = async () =>
      (await send(fleet, `GET /v1/health?namespace=${namespace}&workload=${workload}`)).body.items;
    await expect.poll(seen).toMatchObject(state === 'removed' ? [] : [{ revision }]);
  };
}

/** A signal that aborts when the test ends, if not before. */
export function stopper() {
  const controller = new AbortController();
  onCleanup(() => controller.abort());
  return controller;
}
