import { kinds } from '@muster/contracts';
import { translate } from '@muster/domain/manifests';
import { isGenerated, isSystemNamespace, namesOn } from '@muster/domain/mesh';
import { DEFAULT_MESH } from '@muster/domain/model';
import type { KubeObject } from '@muster/platform/kube';
import type { Adapter } from '../adapter.ts';
import { NAMESPACES } from '../core-types.ts';
import { Imports, type Wanted } from '../imports.ts';
import { toWatch } from '../rights.ts';

/** Brings in what membership needs to know of a namespace: its labels, and whether it is being deleted. */
export const namespaces: Adapter = {
  name: 'namespaces',
  rights: { observe: toWatch(NAMESPACES), manage: [] },
  open(bridge) {
    const imports = new Imports(bridge, bridge.informers.of(NAMESPACES), [kinds.Namespace]);
    const rolls = bridge.store.table(kinds.MemberRoll);
    const namingSystem = rolls.index(({ spec }) => namesOn(spec).filter(isSystemNamespace));

    function want({ apiVersion, kind, metadata: { name, labels, deletionTimestamp } }: KubeObject): Wanted {
      // Muster's own can never be deleted, so it must not come to depend on a cluster.
      const isLeftOut = name === DEFAULT_MESH.namespace || (isSystemNamespace(name) && !namingSystem.keys(name).size);
      if (isLeftOut) return { manifests: [] };
      return translate({ apiVersion, kind, metadata: { name, labels, deletionTimestamp } }, { namespace: name });
    }

    return (term) => {
      const queue = imports.run(term, { want, yieldsTo: (current) => !isGenerated(current) });
      rolls.changes.on(term.scope, ({ previous, current }) => {
        for (const roll of [previous, current]) queue.addAll(roll ? namesOn(roll.spec).filter(isSystemNamespace) : []);
      });
    };
  },
};
