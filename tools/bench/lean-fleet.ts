import type { Scope } from '@muster/platform/runtime';
import { hostOf, hostsFor, workloadsOn } from './layout.ts';
import { HEARTBEAT_MS, LeanAgent, type FleetState } from './lean-agent.ts';
import { NatsSocket } from './socket.ts';

/** Each agent is looked at this often, and beats at the look that is nearest to its time. */
const ROUND_MS = HEARTBEAT_MS / 8;

type Options = Readonly<{ natsUrl: string; workloads: number; connections: number }>;

/** An agent for each host, with their heartbeats spread evenly over the interval. */
export class LeanFleet implements FleetState {
  readonly failing: Uint8Array;
  readonly heartbeatsDue: Float64Array;
  resends = 0;
  readonly #agents: (LeanAgent | undefined)[] = [];
  readonly #sockets: NatsSocket[] = [];

  constructor(
    private readonly scope: Scope,
    private readonly options: Options,
  ) {
    this.failing = new Uint8Array(options.workloads);
    const hosts = hostsFor(options.workloads);
    const due = (this.heartbeatsDue = new Float64Array(hosts));
    const looksBy = (now: number): number => Math.floor((now * hosts) / ROUND_MS);
    let looks = looksBy(performance.now());
    scope.every(1, () => {
      const now = performance.now();
      for (looks = Math.max(looks, looksBy(now) - hosts); looks < looksBy(now); looks++)
        if ((due[looks % hosts] ?? 0) < now + ROUND_MS / 2) this.#agents[looks % hosts]?.beat(now);
    });
  }

  get isAtRest(): boolean {
    return this.#agents.every((agent) => agent?.isAtRest);
  }

  start(host: number): void {
    const { workloads, connections } = this.options;
    this.heartbeatsDue[host] = performance.now() + ((host * ROUND_MS) % HEARTBEAT_MS);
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
