import type { Adapter } from '../adapter.ts';
import { NAMESPACES } from '../core-types.ts';
import { namespaces } from '../namespaces/index.ts';
import { toUse, toWatch } from '../rights.ts';
import { Copies, NETWORK_POLICIES, ROLE_BINDINGS } from './copies.ts';
import { runQueues } from './queues.ts';
import { Meshes } from './meshes.ts';
import { MEMBERS, PLANES, ROLLS } from './objects.ts';

const COPIED = [ROLE_BINDINGS, NETWORK_POLICIES];

export const maistra: Adapter = {
  name: 'maistra',
  requires: namespaces,
  bindsRoles: true,
  rights: {
    observe: toWatch(PLANES, MEMBERS, ROLLS, NAMESPACES, ...COPIED),
    manage: [
      toUse(MEMBERS, ['create', 'patch', 'delete']),
      toUse(ROLLS, ['create', 'patch', 'update', 'delete']),
      ...[MEMBERS, ROLLS].map((type) => toUse(type, ['update'], 'status')),
      toUse(NAMESPACES, ['patch']),
      ...COPIED.map((type) => toUse(type, ['create', 'update', 'delete'])),
    ],
  },
  open(bridge) {
    const meshes = new Meshes(bridge);
    const copies = COPIED.map((type) => new Copies(bridge.informers, type));
    return (term) => {
      meshes.import(term);
      runQueues(term, meshes, copies);
    };
  },
};
