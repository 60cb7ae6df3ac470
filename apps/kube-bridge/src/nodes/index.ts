import { isDnsLabel, MusterError } from '@muster/contracts/core';
import { nodeToWorkload } from '@muster/domain/manifests';
import { pathOf } from '@muster/platform/kube';
import { setting, text } from '@muster/platform/runtime';
import type { Store } from '@muster/platform/store';
import type { Adapter, Bridge } from '../adapter.ts';
import { bridgedName } from '../imports.ts';
import { Repairer } from '../repairs/repairer.ts';
import { Targets } from '../repairs/targets.ts';
import { toWatch } from '../rights.ts';
import { NodeGuards, TO_GUARD } from './guards.ts';
import { nativeDialect } from './node-dialect.ts';
import { NODES, type Node } from './types.ts';

export interface NodeSettings {
  readonly nodeNamespace: string;
}

/** A Node is often named after its Machine, and the two may be in one namespace. */
export const nodeScopedName = ({ cluster }: Bridge, name: string): string => bridgedName(cluster, name, 'node');

const opened = new WeakMap<Store, Targets<Node>>();

/** There is one for each bridge, which this adapter runs and others may read. */
export function nodeTargetsOf(bridge: Bridge, namespace: string): Targets<Node> {
  const targets =
    opened.get(bridge.store) ??
    new Targets(bridge, bridge.informers.of(NODES), (name) => ({ namespace, name: nodeScopedName(bridge, name) }));
  opened.set(bridge.store, targets);
  return targets;
}

/** The cluster's own Nodes become workloads, for any policy to select. */
export const nodes: Adapter<NodeSettings> = {
  name: 'nodes',
  rights: { observe: [...toWatch(NODES), ...TO_GUARD], manage: [] },
  settings: {
    nodeNamespace: setting(text('namespace'), "where in Muster the cluster's Nodes and NodeHealthChecks go", 'default'),
  },
  open(bridge, { nodeNamespace: namespace }) {
    if (!isDnsLabel(namespace)) {
      const rule = 'up to 63 lower-case letters, digits and inner hyphens';
      throw new MusterError('usage', `--node-namespace must name a namespace, with ${rule}`);
    }
    const targets = nodeTargetsOf(bridge, namespace);
    const guards = new NodeGuards(bridge, targets);
    return (term) => {
      targets.run(term, {
        needs: [],
        observe: (node) => ({ workload: nodeToWorkload(node, namespace) }),
        observeAfresh: async ({ metadata }, signal) =>
          nodeToWorkload(await bridge.api.read<Node>(pathOf(targets.source, metadata), { signal }), namespace),
      });
      guards.run(term, new Repairer(term, bridge, targets, nativeDialect(bridge), 'nodes'));
    };
  },
};
