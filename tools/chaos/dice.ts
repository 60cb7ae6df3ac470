import { createHash } from 'node:crypto';

/** Seeded choices. Each user has dice of its own name, so a seed gives the same faults however the others are timed. */
export class Dice {
  #throws = 0;

  constructor(private readonly seed: string) {}

  named(name: string): Dice {
    return new Dice(`${this.seed} ${name}`);
  }

  /** From `least` to `most`, both included. */
  between(least: number, most: number): number {
    const hash = createHash('sha256').update(`${this.seed} ${this.#throws++}`).digest();
    return least + (hash.readUInt32BE() % (most - least + 1));
  }

  chance(percent: number): boolean {
    return this.between(1, 100) <= percent;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length - 1)] as T;
  }
}
