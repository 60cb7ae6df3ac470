import { kinds } from '@muster/contracts';
import { translate } from '@muster/domain/manifests';
import { isGenerated } from '@muster/domain/mesh';
import { parseMeshRef } from '@muster/domain/model';
import { applyResource, deleteResource, Store } from '@muster/platform/store';
import { startAlone } from '@muster/testing/bus';
import { listMembers, MeshView } from '@muster/views/mesh';
import { expect, vi } from 'vitest';
import { membership } from '../index.ts';

const WAIT = { interval: 5, timeout: 60_000 };

const native = (kind, namespace, name, spec, labels = {}) => ({
  apiVersion: 'muster.dev/v1',
  kind,
  metadata: { namespace, name, labels },
  spec,
});

export const namespace = (name, labels = {}, spec = {}) => native('Namespace', undefined, name, spec, labels);
export const mesh = (title, spec = {}) => native('Mesh', ...title.split('/'), spec);
export const roll = (home, spec) => native('MemberRoll', home, 'default', spec);
export const member = (name, title, labels = {}) =>
  native('MeshMember', name, 'default', { meshRef: parseMeshRef(title) }, labels);

function manifestOf(document) {
  const { manifests, errors } = translate(document, { namespace: 'default' });
  expect(errors).toEqual([]);
  return manifests[0];
}

/** The service in this process, on a NATS server of its own, and a view of what it stores. */
export async function startLab() {
  const { bus, service } = await startAlone(membership);
  const store = new Store(bus);
  const view = new MeshView(store);
  store.table(kinds.Workload);
  store.start();
  const seen = ({ position }) => view.namespaces.watch.reach(position);

  const lab = {
    bus,
    store,
    view,
    start: () => service.restart(),
    /** How many passes over namespaces have had this outcome. */
    async passes(outcome) {
      const metrics = await (await fetch(`${service.url}/metrics`)).text();
      return Number(new RegExp(`queue="namespaces",outcome="${outcome}"} (\\d+)`).exec(metrics)?.[1] ?? 0);
    },
    stop: () => service.stop(),
    async apply(...documents) {
      for (const { kind, resource } of documents.map(manifestOf)) await seen(await applyResource(bus, kind, resource));
    },
    async delete(...documents) {
      for (const { kind, resource } of documents.map(manifestOf)) {
        await seen(await deleteResource(bus, kind, resource.metadata, { force: true }));
      }
    },
    /** Leaves what a crash would: the deletion is stored, and nothing has followed from it. */
    async erase(document) {
      const { kind, resource } = manifestOf(document);
      await store.table(kind).update(kind.keyOf(resource), () => undefined);
    },
    isWritten(document) {
      const { kind, resource } = manifestOf(document);
      const stored = store.table(kind).get(kind.keyOf(resource));
      return stored !== undefined && !isGenerated(stored);
    },
    meshOf: (name) => view.namespace(name)?.status.mesh,
    memberIn: (name) => view.members.get(kinds.MeshMember.key(name, 'default')),
    lists: (home) => view.rollIn(home) && listMembers(view, view.rollIn(home)),
  };
  // This view follows the store apart from the service's own, and may be behind it.
  await vi.waitUntil(() => store.synced && lab.meshOf('default') && lab.meshOf('muster-system'), WAIT);
  return lab;
}

export const conditionOf = (resource, type = 'Ready') => resource?.status.conditions.find((each) => each.type === type);
