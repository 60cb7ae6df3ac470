import { kinds, type Namespace } from '@muster/contracts';
import { isGenerated, traitsOfNamespace } from '@muster/domain/mesh';
import { DEFAULT_MESH, TraitIndex } from '@muster/domain/model';
import { lead } from '@muster/platform/election';
import { Bus, busSettings } from '@muster/platform/nats';
import { defineService } from '@muster/platform/runtime';
import { serveResources, Store } from '@muster/platform/store';
import { MeshView } from '@muster/views/mesh';
import {
  admitMember,
  admitMesh,
  admitNamespace,
  admitRoll,
  keepSystemNamespace,
  refuseWhileInUse,
} from './admission.ts';
import { keepMeshes } from './meshes.ts';
import { keepNamespaces } from './namespaces.ts';
import { Usage } from './usage.ts';

export const membership = defineService({
  name: 'membership',
  endpointPort: 7403,
  heap: 'smallest',
  settings: busSettings,
  start(context, settings) {
    const store = new Store(Bus.forService(context, settings));
    const view = new MeshView(store);
    const usage = new Usage(store, view);
    const byTraits = view.namespaces.attach(
      new TraitIndex<Namespace>(({ metadata }) => traitsOfNamespace(metadata.name, metadata.labels)),
    );
    context.metrics.gauge(context.scope, 'namespaces', 'Namespaces on record', () => view.namespaces.size);
    // Otherwise the first workloads would be told that they are in no mesh.
    context.readyWhen('seeded', () =>
      ['default', DEFAULT_MESH.namespace].every((name) => view.namespace(name)?.status.observedGeneration)
        ? undefined
        : 'the default mesh is being set up',
    );

    lead(store, (term) => {
      const isUnowned = isGenerated;
      serveResources(term, kinds.Namespace, view.namespaces, {
        isUnowned,
        admit: admitNamespace,
        beforeDelete: keepSystemNamespace,
      });
      serveResources(term, kinds.Mesh, view.meshes, {
        isUnowned,
        lockKeyOf: ({ metadata }) => metadata.namespace,
        admit: (next) => admitMesh(view, next),
        beforeDelete: (mesh, { force }) => (force ? Promise.resolve() : refuseWhileInUse(view, mesh)),
      });
      serveResources(term, kinds.MeshMember, view.members, {
        isUnowned,
        admit: (next, current) => admitMember(next, current, term.clock.now()),
      });
      serveResources(term, kinds.MemberRoll, view.rolls, { isUnowned, admit: admitRoll });
      keepNamespaces(term, view, usage, byTraits);
      keepMeshes(term, view);
    });
    return undefined;
  },
});
