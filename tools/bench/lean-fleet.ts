import { SECOND } from '@muster/contracts/core';
import type { Scope } from '@muster/platform/runtime';
import { hostOf, hostsFor, workloadsOn } from './layout.ts';
import { LeanAgent, type FleetState } from './lean-agent.ts';
import { NatsSocket } from './socket.ts';

/** Registration's default. */
const HEARTBEAT_MS = 2 * SECOND;

type Options = Readonly<{ natsUrl: string; workloads: number; connections: number }>;

/** An agent for each host, with their heartbeats spread evenly over the interval. */
export class LeanFleet implements FleetState {
  readonly failing: Uint8Array;
  resends = 0;
  readonly #agents: (LeanAgent | undefined)[] = [];
  readonly #sockets: NatsSocket[] = [];

  constructor(
    private readonly scope: Scope,
    private readonly options: Options,
  ) {
    this.failing = new Uint8Array(options.workloads);
    const hosts = hostsFor(options.workloads);
    const beatsBy = (now: number): number => Math.floor((now * hosts) / HEARTBEAT_MS);
    let beats = beatsBy(performance.now());
    scope.every(1, () => {
      const now = performance.now();
      for (beats = Math.max(beats, beatsBy(now) - hosts); beats < beatsBy(now); beats++)
        this.#agents[beats % hosts]?.beat(now);
    });
  }

  get isAtRest(): boolean {
    return this.#agents.every((agent) => agent?.isAtRest);
  }

  start(host: number): void {
    const { workloads, connections } = this.options;
    const socket = (this.#sockets[host % connections] ??= this.#open(host % connections));
    (this.#agents[host] = new LeanAgent(socket, host, workloadsOn(host, workloads), this)).connect();
  }

  /** Turns these workloads of one host from passing to failing, or back. */
  flip(workloads: readonly number[]): void {
    for (const index of workloads) this.failing[index] = this.failing[index] ? 0 : 1;
    this.#agents[hostOf(workloads[0] ?? 0)]?.report(workloads);
  }

  #open(number: number): NatsSocket {
    const { natsUrl, connections } = this.options;
    const urls = natsUrl.split(',');
    return new NatsSocket(this.scope, new URL(urls[number % urls.length] ?? ''), {
      onConnect: () => {
        for (let host = number; host < this.#agents.length; host += connections) this.#agents[host]?.connect();
      },
      onMessage: (sid, number, body) => {
        if (sid >= 0) this.#agents[sid]?.takeReply(number, body);
        else if (body) this.#agents[~sid]?.takeDirective(body);
      },
    });
  }
}
