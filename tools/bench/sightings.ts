interface Wait {
  left: number;
  readonly resolve: () => void;
}

/** Who waits for a subscriber to see which workload in which state. One wait for each workload at a time. */
export class Sightings {
  readonly #waits: (Wait | undefined)[];

  /** `failing` says, by workload, which state is awaited. */
  constructor(private readonly failing: Uint8Array) {
    this.#waits = Array.from(failing, () => undefined);
  }

  of(workloads: readonly number[]): Promise<void> {
    return new Promise((resolve) => {
      const wait = { left: workloads.length, resolve };
      for (const index of workloads) this.#waits[index] = wait;
    });
  }

  /** False if it is still awaited. */
  see(index: number, isFailing: boolean): boolean {
    const wait = this.#waits[index];
    if (!wait || isFailing !== (this.failing[index] === 1)) return !wait;
    this.#waits[index] = undefined;
    if (--wait.left === 0) wait.resolve();
    return true;
  }
}
