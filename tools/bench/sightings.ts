interface Wait {
  left: number;
  readonly resolve: () => void;
}

/** Who waits for a subscriber to see which workload in which state. One wait for each workload at a time. */
export class Sightings {
  readonly #waits = new Map<number, Wait>();

  /** `failing` says, by workload, which state is awaited. */
  constructor(private readonly failing: Uint8Array) {}

  get awaited(): IterableIterator<number> {
    return this.#waits.keys();
  }

  of(workloads: readonly number[]): Promise<void> {
    return new Promise((resolve) => {
      const wait = { left: workloads.length, resolve };
      for (const index of workloads) this.#waits.set(index, wait);
    });
  }

  see(index: number, isFailing: boolean): void {
    const wait = this.#waits.get(index);
    if (!wait || isFailing !== (this.failing[index] === 1)) return;
    this.#waits.delete(index);
    if (--wait.left === 0) wait.resolve();
  }
}
