import type { Workload } from '@muster/contracts';
import { openShiftMachineToWorkload } from '@muster/domain/manifests';
import type { Term } from '@muster/platform/election';
import { pathOf, type Informer } from '@muster/platform/kube';
import type { SecondaryIndex } from '@muster/platform/runtime';
import { NodeFinder } from '../nodes/node-finder.ts';
import type { Node } from '../nodes/types.ts';
import type { Synced } from '../reconciler.ts';
import type { Observation, Targets, TargetSource } from '../repairs/targets.ts';
import type { Machine } from './types.ts';

export const nodeNameOf = ({ status }: Machine): string => status?.nodeRef?.name ?? '';

/** The Machines with their Nodes, which are in the same cluster. It lasts for a term. */
export class MachineSource implements TargetSource<Machine> {
  readonly needs: readonly Synced[];
  readonly #finder: NodeFinder;

  constructor(
    term: Term,
    nodes: Informer<Node>,
    private readonly targets: Targets<Machine>,
    machinesByNode: SecondaryIndex<Machine>,
  ) {
    this.needs = [nodes];
    this.#finder = new NodeFinder(term, nodes, 'find-nodes');
    this.#finder.changes.on(term.scope, (name) => targets.touch(machinesByNode.keys(name)));
  }

  observe(machine: Machine): Observation {
    const name = nodeNameOf(machine);
    const node = name === '' ? 'missing' : this.#finder.find(name);
    return {
      workload: openShiftMachineToWorkload(machine, typeof node === 'string' ? undefined : node),
      blockingReason: node === 'unsure' ? `its Node ${name} is being looked for` : undefined,
    };
  }

  async observeAfresh(machine: Machine, signal: AbortSignal): Promise<Workload> {
    const { source } = this.targets;
    const fresh = await source.api.read<Machine>(pathOf(source, machine.metadata), { signal });
    const name = nodeNameOf(fresh);
    return openShiftMachineToWorkload(fresh, name === '' ? undefined : await this.#finder.read(name, signal));
  }
}
