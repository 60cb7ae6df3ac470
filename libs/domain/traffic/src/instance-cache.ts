import type { HealthEvent } from '@muster/contracts';

/** A store that is filling up again has workloads before it has their reports, or their namespace's mesh. */
const isConclusive = ({ state, mesh, routable }: HealthEvent): boolean =>
  state !== 'unknown' && (mesh !== '' || !routable);

/** The instances as last known. After a reset of the store, each is held as it was until there is news of it. */
export class InstanceCache {
  readonly #known = new Map<string, HealthEvent>();
  /** Each with what the new store says of it, if anything. */
  readonly #held = new Map<string, HealthEvent | undefined>();

  /** `onChange` gets the instance as last seen, as it is now unless it has gone, and as it was unless it is new. */
  constructor(
    private readonly keeps: (event: HealthEvent) => boolean,
    private readonly onChange?: (instance: HealthEvent, current?: HealthEvent, previous?: HealthEvent) => void,
  ) {}

  get known(): ReadonlyMap<string, HealthEvent> {
    return this.#known;
  }

  get heldCount(): number {
    return this.#held.size;
  }

  /** Call it ahead of the new store's events. */
  holdAll(): void {
    for (const key of this.#known.keys()) this.#held.set(key, undefined);
  }

  /** Ends the hold: what the new store says now counts, even if that is nothing. */
  releaseAll(): void {
    for (const [key, event] of this.#held) this.#set(key, event);
  }

  take(key: string, event: HealthEvent | undefined): void {
    if (event && this.#held.has(key) && !isConclusive(event)) this.#held.set(key, event);
    else this.#set(key, event);
  }

  #set(key: string, event: HealthEvent | undefined): void {
    const current = event && this.keeps(event) ? event : undefined;
    const previous = this.#known.get(key);
    const instance = current ?? previous;
    this.#held.delete(key);
    if (current) this.#known.set(key, current);
    else this.#known.delete(key);
    if (instance) this.onChange?.(instance, current, previous);
  }
}
