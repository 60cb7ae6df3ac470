import type { Node, Service } from './entries.ts';
import { isAdoptable, isOwn, originOf } from './marks.ts';

type Registered = Readonly<{ service: Service }>;

/** What a workload asks for on one node. */
export interface Claimant {
  readonly node: Pick<Node, 'Node'>;
  readonly instances: readonly Registered[];
  readonly isHandedOver?: boolean;
}

export type Ownership = Readonly<{ cluster: string; adopt: boolean }>;

/** Which workload gets each id on one node or agent: the one that has it, or else the first to ask. */
export class Claims {
  readonly #winners = new Map<string, string>();

  constructor(
    /** By id. */
    private readonly held: ReadonlyMap<string, Registered>,
    /** By the workload's key. */
    claimants: ReadonlyMap<string, Claimant>,
    private readonly ownership: Ownership,
  ) {
    for (const [key, { instances }] of claimants) {
      for (const { service } of instances) {
        if (!this.#winners.has(service.ID) || this.holderOf(service.ID) === key) this.#winners.set(service.ID, key);
      }
    }
  }

  /** The workload whose instance has this id now. */
  holderOf(id: string): string | undefined {
    const service = this.held.get(id)?.service;
    return service && isOwn(service, this.ownership.cluster) ? originOf(service)?.key : undefined;
  }

  /** Whether the workload that has this id still wants it. */
  isKept(id: string): boolean {
    return this.#winners.has(id) && this.#winners.get(id) === this.holderOf(id);
  }

  /** Why a workload cannot have all the ids that it asks for. */
  clashOf(key: string, claimant: Claimant): string | undefined {
    return claimant.instances.map(({ service }) => this.#clashOver(service, key, claimant)).find(Boolean);
  }

  #clashOver(wanted: Service, key: string, { node, isHandedOver }: Claimant): string | undefined {
    const { cluster, adopt } = this.ownership;
    const place = (): string => `the instance ${wanted.ID} on the node ${node.Node}`;
    if (this.#winners.get(wanted.ID) !== key) {
      const cure = 'rename one, or pick one Service with the annotation consul.hashicorp.com/kubernetes-service';
      return `another workload is ${place()}; ${cure}`;
    }
    const present = this.held.get(wanted.ID)?.service;
    if (!present || isOwn(present, cluster)) return undefined;
    if (!isAdoptable(present, wanted)) return `someone else registered ${place()}; deregister it to make way`;
    const cure = 'annotate its Service with muster.dev/manage=true, or give the bridge --adopt once consul-k8s is gone';
    return adopt || isHandedOver ? undefined : `consul-k8s registered ${place()}; ${cure}`;
  }
}
