import { isSame } from '@muster/contracts/core';
import { withAdopted } from './adoption.ts';
import type { HeldNode } from './cache.ts';
import { Claims, type Ownership } from './claims.ts';
import type { Held, Instance, Node, Service } from './entries.ts';
import type { Listing } from './listing.ts';
import { isOwn, isSynthetic } from './marks.ts';

interface Facts {
  readonly ownership: Ownership;
  readonly held: HeldNode;
  /** By the workload's key. */
  readonly listings: ReadonlyMap<string, Listing>;
  /** Why Consul has refused the workload as it now is, until it is time to try again. */
  readonly refusalOf: (key: string) => string | undefined;
  /** Whether an instance of the bridge's own that no workload claims may go. */
  readonly mayRemove: (service: Service) => boolean;
}

/** What to write for one workload, in this order. */
export interface Write {
  readonly key: string;
  readonly node: Node;
  readonly instances: readonly Instance[];
  /** Its services cannot be written, which must not leave a failed instance passing. */
  readonly checksOnly: boolean;
}

export interface Plan {
  readonly writes: readonly Write[];
  /** They come before the writes. */
  readonly removals: readonly Held[];
  /** Nothing would be left of the node after the removals. */
  readonly removesNode: boolean;
  /** Of each workload that is listed on the node, by its key. Undefined if it has none. */
  readonly problems: ReadonlyMap<string, string | undefined>;
}

/** What it takes to make one node of the catalog as it should be. */
export function planNode(facts: Facts): Plan {
  const { held, listings, ownership } = facts;
  const claims = new Claims(held.instances, listings, ownership);
  const writes: Write[] = [];
  const problems = new Map<string, string | undefined>();
  for (const [key, listing] of listings) {
    const problem = claims.clashOf(key, listing) ?? listing.flaw ?? facts.refusalOf(key);
    problems.set(key, problem);
    const wanted = listing.instances.map(({ service, check }) => ({
      service: withAdopted(service, held.instances.get(service.ID)?.service),
      check,
    }));
    const instances = wanted.filter(({ service, check }) => {
      const present = held.instances.get(service.ID);
      if (problem === undefined) return !isSame(present?.service, service) || !isSame(present?.check, check);
      return claims.holderOf(service.ID) === key && !isSame(present?.check, check);
    });
    if (instances.length > 0) writes.push({ key, node: listing.node, instances, checksOnly: problem !== undefined });
  }

  const successors = new Map(writes.flatMap(({ instances }) => instances).map(({ check }) => [check.ServiceID, check]));
  const removals = [...held.instances.values()].filter(({ service, check }) => {
    if (!isOwn(service, ownership.cluster)) return false;
    const successor = successors.get(service.ID);
    // A namesake from another namespace would inherit its check.
    if (successor) return check !== undefined && check.CheckID !== successor.CheckID;
    return !claims.isKept(service.ID) && facts.mayRemove(service);
  });
  const { node, instances, hasChecks = false } = held;
  const isVacated = listings.size === 0 && removals.length === instances.size && !hasChecks;
  const removesNode =
    isVacated && !!node && isSynthetic(node) && (removals.length > 0 || isOwn(node, ownership.cluster));
  return { writes, removals, removesNode, problems };
}
