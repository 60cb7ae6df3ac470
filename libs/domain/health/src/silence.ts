/** So many agents at once are more likely cut off than dead. */
export const isMassSilence = (silent: number, all: number): boolean => silent >= 3 && silent > all / 2;

interface Group {
  readonly all: Set<string>;
  readonly silent: Set<string>;
  /** Silent past their leases, and not yet held. */
  readonly lost: Set<string>;
}

/** `held` is `lost` as part of a mass silence. An agent that was lost long ago has no liveness state. */
export type LivenessState = 'heard' | 'silent' | 'lost' | 'held';

const FLEET = '';

/** Counts silent agents, in the whole fleet and in each zone. */
export class SilenceCount {
  readonly #groups = new Map<string, Group>();

  /** An agent's zone may change only while it has no liveness state. */
  set(agent: string, zone: string, liveness: LivenessState | undefined): void {
    const mark = (set: Set<string>, isIn: boolean): unknown => (isIn ? set.add(agent) : set.delete(agent));
    for (const name of new Set([FLEET, zone])) {
      const group = this.#groups.get(name) ?? { all: new Set(), silent: new Set(), lost: new Set() };
      mark(group.all, liveness !== undefined);
      mark(group.silent, liveness !== undefined && liveness !== 'heard');
      mark(group.lost, liveness === 'lost');
      if (group.all.size > 0) this.#groups.set(name, group);
      else this.#groups.delete(name);
    }
  }

  /** The lost agents that should be held, because the fleet or this zone is in mass silence. */
  toHold(zone: string): string[] {
    const group = [FLEET, zone]
      .map((name) => this.#groups.get(name))
      .find((each) => each && isMassSilence(each.silent.size, each.all.size));
    return [...(group?.lost ?? [])];
  }
}
