import type { NameClash } from '@muster/contracts';
import { foldService, isSameService } from '@muster/contracts/core';
import { Deadlines, Emitter, type Scope } from '@muster/platform/runtime';
import type { BridgeSettings } from './settings.ts';

type Claim = Readonly<{ service: string; namespace: string }>;

export function describeClash({ service, holder }: NameClash): string {
  const cure = `choose another name with the annotation consul.hashicorp.com/connect-service, or list ${service} in the bridge's --shared-services`;
  return `the namespace ${holder} has the service ${service} in Consul, whose names have no namespace; ${cure}`;
}

/**
 * Which namespace has each of Consul's service names: the one that Consul lists, else the one that had it, else the
 * first to ask. While another waits, a name outlasts its last instance, so that scaling to zero gives no traffic away.
 */
export class ServiceNames {
  /** Fires with the key of each workload whose name has changed hands. */
  readonly changes = new Emitter<string>();
  /** By the workload's key. */
  readonly #claims = new Map<string, Claim>();
  /** Workloads' keys, by name and then by namespace. */
  readonly #claimants = new Map<string, Map<string, Set<string>>>();
  readonly #holders: Map<string, string>;
  readonly #vacancies: Deadlines;
  #listed: ReadonlyMap<string, string> = new Map();

  /** `known` are the clashes that an earlier leader found. */
  constructor(
    private readonly scope: Scope,
    private readonly settings: Pick<BridgeSettings, 'sharedServices' | 'orphanGrace'>,
    known: readonly NameClash[],
  ) {
    this.#holders = new Map(known.map(({ service, holder }) => [foldService(service), holder]));
    this.#vacancies = new Deadlines(scope, (service) => this.#settle(service, { isFree: true }));
  }

  /** Notes what a workload asks for, if anything, and returns what stands in its way. */
  claim(key: string, wanted: Claim | undefined): NameClash | undefined {
    const isShared = wanted && this.settings.sharedServices?.some((name) => isSameService(name, wanted.service));
    const claim = wanted && !isShared ? { ...wanted, service: foldService(wanted.service) } : undefined;
    const before = this.#claims.get(key);
    if (before && before.service !== claim?.service) this.#withdraw(key, before);
    if (!claim) return undefined;
    const { service, namespace } = claim;
    const claimants = this.#claimants.get(service) ?? new Map<string, Set<string>>();
    this.#claimants.set(service, claimants.set(namespace, (claimants.get(namespace) ?? new Set<string>()).add(key)));
    this.#claims.set(key, claim);
    const holder = this.#settle(service) ?? namespace;
    return holder === namespace ? undefined : { service, holder };
  }

  /** Takes the namespace that Consul lists for each name, which another bridge may have put there. */
  learn(listed: ReadonlyMap<string, string>): void {
    this.#listed = new Map(Array.from(listed, ([service, holder]) => [foldService(service), holder]));
    for (const service of [...this.#claimants.keys()]) this.#settle(service);
  }

  #withdraw(key: string, { service, namespace }: Claim): void {
    const claimants = this.#claimants.get(service);
    const keys = claimants?.get(namespace);
    keys?.delete(key);
    if (keys?.size === 0) claimants?.delete(namespace);
    if (claimants?.size === 0) this.#claimants.delete(service);
    this.#claims.delete(key);
    this.#settle(service);
  }

  #settle(service: string, { isFree = false } = {}): string | undefined {
    const claimants = this.#claimants.get(service);
    const before = this.#holders.get(service);
    const [first] = claimants?.keys() ?? [];
    const holder = claimants && (this.#listed.get(service) ?? (isFree ? undefined : before) ?? first);
    if (holder === undefined) this.#holders.delete(service);
    else this.#holders.set(service, holder);

    const isVacant = holder !== undefined && !claimants?.has(holder) && !this.#listed.has(service);
    const freeAt = this.#vacancies.get(service) ?? this.scope.clock.monotonic() + this.settings.orphanGrace;
    this.#vacancies.set(service, isVacant ? freeAt : undefined);
    if (before !== undefined && holder !== before) {
      for (const key of [...(claimants?.values() ?? [])].flatMap((keys) => [...keys])) this.changes.emit(key);
    }
    return holder;
  }
}
