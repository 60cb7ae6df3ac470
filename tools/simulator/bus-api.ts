import { kinds } from '@muster/contracts';
import { formatProblem, presentResource, translate } from '@muster/domain/manifests';
import type { Bus } from '@muster/platform/nats';
import { applyResource, deleteResource, Store } from '@muster/platform/store';
import { listMembers, MeshView } from '@muster/views/mesh';
import type { Api } from '../chaos/operator.ts';
import type { Nats } from './nats.ts';

/** Stands in for a gateway. It writes, and lists the rolls, as that does. All else it reads from the disk. */
export function openBusApi(bus: Bus, nats: Nats): Api {
  const store = new Store(bus);
  const meshes = new MeshView(store);
  store.start();
  const listRolls = (): Awaited<ReturnType<Api['list']>> =>
    [...meshes.rolls.values()].map((roll) => ({
      ...presentResource(kinds.MemberRoll, roll),
      status: { ...listMembers(meshes, roll) },
    }));
  return {
    async apply(_kind, { namespace }, manifest) {
      const { manifests, errors } = translate(manifest, { namespace });
      if (errors.length > 0) throw new Error(errors.map(formatProblem).join('; '));
      for (const { kind, resource } of manifests) await applyResource(bus, kind, resource);
    },
    delete: (kind, name) => deleteResource(bus, kind, name),
    list(kind, { namespace } = {}) {
      if (kind === kinds.MemberRoll) return Promise.resolve(listRolls());
      const resources = nats.list(kind).filter(({ metadata }) => metadata.namespace === namespace);
      return Promise.resolve(resources.map((resource) => presentResource(kind, resource)));
    },
  };
}
