import type { Identity } from '@muster/contracts';
import { readManifests } from '@muster/domain/manifests';
import { Bus } from '@muster/platform/nats';
import type { Service } from '@muster/platform/runtime';
import { applyResource } from '@muster/platform/store';
import { expect } from 'vitest';
import { testContext } from '../context.ts';
import { startNats, type TestNats } from '../nats.ts';
import { startService, type RunningService, type ServiceOptions } from '../service.ts';

/** A connection from the test's own process: as an agent, or without an identity as another service would. */
export async function connectTo(
  { url }: { readonly url: string },
  identity: Identity = { namespace: '', name: 'test' },
): Promise<Bus> {
  const context = testContext();
  const bus = new Bus(context, { url, identity });
  await bus.whenConnected(context.scope.signal);
  return bus;
}

/** One service on a NATS of its own, and a connection over which the test plays all the others. */
export async function startAlone(
  definition: Service,
  { env, ...options }: ServiceOptions = {},
): Promise<{ nats: TestNats; service: RunningService; bus: Bus }> {
  const nats = await startNats();
  const service = await startService(definition, { ...options, env: { ...env, MUSTER_NATS_URL: nats.url } });
  return { nats, service, bus: await connectTo(nats) };
}

export const manifest = (kind: string, name: string, spec: object, metadata = {}): object => ({
  apiVersion: 'muster.dev/v1',
  kind,
  metadata: { name, ...metadata },
  spec,
});

/** Applies a manifest or a list of them, native or foreign, without a gateway. */
export async function applyOver(bus: Bus, documents: object | object[], namespace = 'default'): Promise<void> {
  const text = [documents]
    .flat()
    .map((document: object) => JSON.stringify({ apiVersion: 'muster.dev/v1', ...document }))
    .join('\n---\n');
  const { manifests, errors } = readManifests(Buffer.from(text), { file: 'test', namespace });
  expect(errors).toEqual([]);
  for (const { kind, resource } of manifests) await applyResource(bus, kind, resource);
}
