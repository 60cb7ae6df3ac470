import { applyResource, Bus } from '@muster/bus';
import { readManifests } from '@muster/manifests';
import { Host } from '@muster/runtime';
import { onCleanup } from '@muster/testing';
import { expect } from 'vitest';

/** A connection from the test's own process: as an agent, or without an identity as another service would. */
export async function connectTo({ url }, identity = { namespace: '', name: 'test' }) {
  const host = new Host('silent');
  onCleanup(() => host.lifetime.end());
  const bus = new Bus(host.context('test'), { url, identity });
  await bus.whenConnected(host.lifetime.signal);
  return bus;
}

/** Applies a manifest without the cost of starting a command. */
export async function applyOver(bus, manifest, namespace = 'default') {
  const text = JSON.stringify({ apiVersion: 'muster.dev/v1', ...manifest });
  const { manifests, errors } = readManifests(Buffer.from(text), { file: 'test', namespace });
  expect(errors).toEqual([]);
  const [{ kind, resource }] = manifests;
  // A service that is ready may still be standing by for its lease.
  await expect.poll(() => applyResource(bus, kind, resource)).toBeDefined();
}
