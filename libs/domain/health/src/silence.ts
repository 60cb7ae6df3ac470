/** So many agents at once are more likely cut off than dead. */
export const isMassSilence = (silent: number, all: number): boolean => silent >= 3 && silent > all / 2;

interface Scope {
  readonly all: Set<string>;
  readonly silent: Set<string>;
  /** Silent past their leases, and not yet held. */
  readonly lost: Set<string>;
}

/** `held` is `lost` as part of a mass silence. An agent that was lost long ago has no standing. */
export type Standing = 'heard' | 'silent' | 'lost' | 'held';

const FLEET = '';

/** Counts silent agents, in the whole fleet and in each zone. */
export class SilenceCount {
  readonly #scopes = new Map<string, Scope>();

  /** An agent's zone may change only while it has no standing. */
  set(agent: string, zone: string, standing: Standing | undefined): void {
    const mark = (set: Set<string>, isIn: boolean): unknown => (isIn ? set.add(agent) : set.delete(agent));
    for (const name of new Set([FLEET, zone])) {
      const scope = this.#scopes.get(name) ?? { all: new Set(), silent: new Set(), lost: new Set() };
      mark(scope.all, standing !== undefined);
      mark(scope.silent, standing !== undefined && standing !== 'heard');
      mark(scope.lost, standing === 'lost');
      if (scope.all.size > 0) this.#scopes.set(name, scope);
      else this.#scopes.delete(name);
    }
  }

  /** The lost agents that should be held, because the fleet or this zone is in mass silence. */
  toHold(zone: string): string[] {
    const scope = [FLEET, zone]
      .map((name) => this.#scopes.get(name))
      .find((each) => each && isMassSilence(each.silent.size, each.all.size));
    return [...(scope?.lost ?? [])];
  }
}
