import { isSame } from '@muster/contracts/core';
import type { Candidate } from './candidate.ts';

const HEAVIEST_IN_HAPROXY = 256;

export interface Server {
  readonly endpoint: string;
  readonly weight: number;
  readonly isEnabled: boolean;
}

/**
 * The servers that one HAProxy backend should have. A change costs the same whatever their number, unless it changes
 * them all: when failing open begins or ends, or weights take another scale.
 */
export class Backend {
  /** The host name that leads here. A spare backend has none, nor has one for TCP. */
  host: string | undefined;
  /** By server name. */
  readonly #candidates = new Map<string, Candidate>();
  /** By slot: one address of one workload. */
  readonly #serverNames = new Map<string, string>();
  /** How many have each weight that may be too great for HAProxy. */
  readonly #heavy = new Map<number, number>();
  /** How many have a weight that is whole only when it is doubled. */
  #halves = 0;
  #divisor = 1;
  #routable = 0;
  #serial = 0;

  constructor(
    readonly name: string,
    private readonly onChange: (backend: Backend, server: string) => void,
  ) {}

  get size(): number {
    return this.#candidates.size;
  }

  /** By name. */
  servers(): Map<string, Server> {
    return new Map(Array.from(this.#candidates, ([name, candidate]) => [name, this.#serverOf(candidate)]));
  }

  server(name: string): Server | undefined {
    const candidate = this.#candidates.get(name);
    return candidate && this.#serverOf(candidate);
  }

  /** BACKEND/SERVER of each of the workload's. */
  pathsOf(workload: string): string[] {
    return [1, 2]
      .flatMap((slot) => this.#serverNames.get(`${slot}/${workload}`) ?? [])
      .map((name) => `${this.name}/${name}`);
  }

  /** A workload has a candidate for each of its one or two addresses. */
  set(workload: string, [first, second]: readonly Candidate[]): void {
    this.#setSlot(`1/${workload}`, first);
    this.#setSlot(`2/${workload}`, second);
  }

  #setSlot(slot: string, next: Candidate | undefined): void {
    const oldName = this.#serverNames.get(slot);
    const previous = oldName === undefined ? undefined : this.#candidates.get(oldName);
    if (isSame(previous, next)) return;
    const [hadRoutable, oldDivisor] = [this.#routable > 0, this.#divisor];
    this.#routable += Number(next?.role === 'routable') - Number(previous?.role === 'routable');
    if (previous?.weight !== next?.weight) this.#reweigh(previous?.weight ?? 0, next?.weight ?? 0);

    // A workload that moves gets a new server, so that no connection to its old place is used again.
    const staysPut = previous?.endpoint === next?.endpoint;
    if (oldName !== undefined && !staysPut) {
      this.#candidates.delete(oldName);
      this.#serverNames.delete(slot);
      this.onChange(this, oldName);
    }
    if (next) {
      const name = this.#serverNames.get(slot) ?? `s${++this.#serial}`;
      this.#candidates.set(name, next);
      this.#serverNames.set(slot, name);
      this.onChange(this, name);
    }
    if (hadRoutable !== this.#routable > 0 || oldDivisor !== this.#divisor) {
      for (const name of this.#candidates.keys()) this.onChange(this, name);
    }
  }

  #serverOf({ endpoint, weight, role }: Candidate): Server {
    const isEnabled = role === (this.#routable > 0 ? 'routable' : 'fallback');
    return { endpoint, weight: Math.max(1, Math.round(weight / this.#divisor)), isEnabled };
  }

  #reweigh(from: number, to: number): void {
    const count = (weight: number, by: number): void => {
      const total = (this.#heavy.get(weight) ?? 0) + by;
      if (weight > HEAVIEST_IN_HAPROXY / 2 && total > 0) this.#heavy.set(weight, total);
      else this.#heavy.delete(weight);
    };
    count(from, -1);
    count(to, 1);
    this.#halves += Number(!Number.isInteger(to)) - Number(!Number.isInteger(from));
    const least = this.#halves > 0 ? 1 / 2 : 1;
    this.#divisor = [...this.#heavy.keys()].reduce((a, b) => Math.max(a, b / HEAVIEST_IN_HAPROXY), least);
  }
}
