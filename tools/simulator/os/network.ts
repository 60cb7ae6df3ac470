import type { Scheduler } from './scheduler.ts';
import type { Listener } from './tcp.ts';
import type { UdpSocket } from './udp.ts';

const LATENCY_MS = { least: 0.05, most: 2 };

export class Machine {
  isOn = true;
  /** How far its date is from the true one. */
  skewMs = 0;
  readonly tcp = new Map<number, Listener>();
  readonly udp = new Map<number, UdpSocket>();

  constructor(readonly ip: string) {}
}

/** Says whether packets from one machine to another are stopped. */
export type Cut = (from: Machine, to: Machine) => boolean;

/** The machines, and which of them can reach which. */
export class Network {
  readonly #machines = new Map<string, Machine>();
  readonly #cuts = new Set<Cut>();
  readonly #waiting = new Set<() => void>();

  constructor(readonly scheduler: Scheduler) {}

  addMachine(): Machine {
    const machine = new Machine(`192.0.2.${this.#machines.size + 1}`);
    this.#machines.set(machine.ip, machine);
    return machine;
  }

  /** The machine with that address, if a packet would get there. */
  reach(from: Machine, ip: string): Machine | undefined {
    const to = this.#machines.get(ip);
    if (!from.isOn || !to?.isOn) return undefined;
    for (const isCut of this.#cuts) if (isCut(from, to)) return undefined;
    return to;
  }

  /** When a packet that is sent now arrives. */
  arrival(): number {
    return this.scheduler.now + LATENCY_MS.least + Math.random() * (LATENCY_MS.most - LATENCY_MS.least);
  }

  /** Returns what heals it. */
  cut(cut: Cut): () => void {
    this.#cuts.add(cut);
    return () => {
      this.#cuts.delete(cut);
      this.#wake();
    };
  }

  switchOn(machine: Machine): void {
    machine.isOn = true;
    this.#wake();
  }

  /** Calls back once, when a way may have opened. */
  whenChanged(retry: () => void): void {
    this.#waiting.add(retry);
  }

  #wake(): void {
    const waiting = [...this.#waiting];
    this.#waiting.clear();
    for (const retry of waiting) retry();
  }
}
