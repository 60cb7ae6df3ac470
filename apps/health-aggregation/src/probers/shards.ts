import { crc32 } from 'node:zlib';
import { kinds, ProbeTarget, type Shard, type TargetPage, type Workload } from '@muster/contracts';
import type { SecondaryIndex } from '@muster/platform/runtime';
import type { Table } from '@muster/platform/store';

const SHARDS = 256;
/** A resource takes at most half of a NATS message, so one more always fits. */
const FULL_PAGE_BYTES = 384 * 1024;
const EVERYWHERE = '';

export const shardOf = (workloadKey: string): number => crc32(workloadKey) % SHARDS;

const isProbedFrom = (location: string, { spec: { probeFrom } }: Workload): boolean =>
  probeFrom !== undefined && (probeFrom.locations.length === 0 || probeFrom.locations.includes(location));

/** The workloads that probers check, in the parts that a location's replicas share out. */
export class Shards {
  readonly #byShard: SecondaryIndex<Workload>;
  readonly #byLocation: SecondaryIndex<Workload>;
  readonly #versions = new Map<number, number>();

  constructor(private readonly workloads: Table<Workload>) {
    this.#byShard = workloads.index((workload) =>
      workload.spec.probeFrom ? [String(shardOf(kinds.Workload.keyOf(workload)))] : [],
    );
    this.#byLocation = workloads.index(({ spec: { probeFrom } }) =>
      probeFrom?.locations.length === 0 ? [EVERYWHERE] : (probeFrom?.locations ?? []),
    );
    workloads.attach({
      move: (key, previous, current) =>
        (previous?.spec.probeFrom ?? current?.spec.probeFrom) && this.#versions.delete(shardOf(key)),
      clear: () => this.#versions.clear(),
    });
  }

  /** Those that hold a workload. */
  list(): Shard[] {
    return [...this.#byShard.terms()].map(Number).map((number) => ({ number, version: this.#versionOf(number) }));
  }

  /** The keys of the workloads that a location has a say in, or without one of all that are probed. */
  keysAt(location?: string): string[] {
    if (location === undefined) return [...this.#byShard.terms()].flatMap((shard) => [...this.#byShard.keys(shard)]);
    return [location, EVERYWHERE].flatMap((term) => [...this.#byLocation.keys(term)]);
  }

  page(location: string, shard: number, after: string): TargetPage {
    const targets: ProbeTarget[] = [];
    let bytes = 0;
    for (const key of [...this.#byShard.keys(String(shard))].filter((each) => each > after).sort()) {
      const workload = this.workloads.get(key);
      if (!workload || !isProbedFrom(location, workload)) continue;
      const target = ProbeTarget.create({ ...workload.metadata, ...workload.spec });
      targets.push(target);
      if ((bytes += ProbeTarget.encode(target).length) >= FULL_PAGE_BYTES) return { targets, next: key };
    }
    return { targets, next: '' };
  }

  #versionOf(shard: number): number {
    const keys = this.#byShard.keys(String(shard));
    const version =
      this.#versions.get(shard) ?? [...keys].reduce((sum, key) => sum + this.workloads.sequenceOf(key), 0);
    this.#versions.set(shard, version);
    return version;
  }
}
