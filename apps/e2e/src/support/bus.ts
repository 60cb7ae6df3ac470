import { readManifests } from '@muster/domain/manifests';
import { Bus } from '@muster/platform/nats';
import { applyResource, consumersOf } from '@muster/platform/store';
import { testContext } from '@muster/testing';
import { expect } from 'vitest';

/** A connection from the test's own process: as an agent, or without an identity as another service would. */
export async function connectTo({ url }, identity = { namespace: '', name: 'test' }) {
  const context = testContext();
  const bus = new Bus(context, { url, identity });
  await bus.whenConnected(context.scope.signal);
  return bus;
}

/** Applies a manifest or a list of them, native or foreign, without the cost of starting a command. */
export async function applyOver(bus, documents, namespace = 'default') {
  const text = [documents]
    .flat()
    .map((document) => JSON.stringify({ apiVersion: 'muster.dev/v1', ...document }))
    .join('\n---\n');
  const { manifests, errors } = readManifests(Buffer.from(text), { file: 'test', namespace });
  expect(errors).toEqual([]);
  for (const { kind, resource } of manifests) await applyResource(bus, kind, resource);
}

/** Leaves a service's view of a stream behind, for the seconds that its watch takes to miss its consumer. */
export async function stallWatch(bus, service, stream) {
  const own = (await consumersOf(bus, stream)).filter(({ config }) => config.deliver_subject?.includes(service));
  expect(own).not.toEqual([]);
  await Promise.allSettled(own.map(({ name }) => bus.manager.consumers.delete(stream.name, name)));
}

/** Until NATS has written all that it holds for a service to its socket. A sender's flush does not wait for that. */
export async function untilDelivered(bus, service) {
  const pendingBytes = async () => {
    const { data } = (await bus.connection.request('$SYS.REQ.ACCOUNT.PING.CONNZ', '', { timeout: 30_000 })).json();
    return data.connections.find(({ name }) => name === `muster ${service}`).pending_bytes;
  };
  await expect.poll(pendingBytes, { interval: 5 }).toBe(0);
}
