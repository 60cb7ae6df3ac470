import { SECOND } from '@muster/contracts/core';
import { BUS_PING_MS, Watcher, type Host, type PeerGraph } from '@muster/domain/peers';
import TinyQueue from 'tinyqueue';

export interface Fault {
  /** `pause` stops the agent, `peers` cuts the host off from other hosts, and `bus` from the bus. */
  readonly sort: 'death' | 'pause' | 'loss' | 'peers' | 'bus';
  readonly host: Host;
  readonly from: number;
  readonly to: number;
  /** Of a `loss`: the share of packets that is lost, and the most that the others are delayed by. */
  readonly loss?: Readonly<{ share: number; jitterMs: number }>;
}

export type Verdict = Readonly<{ host: Host; at: number }>;

const LINK_MS = 0.5;
/** TCP's first wait before it sends again. */
const RESEND_MS = 200;
/** For peers to meet before the first fault, and for what is under way after the last. */
const MARGIN_MS = 2 * SECOND;

/** Plays faults that touch each other on the real watchers of the hosts around them, packet by packet. */
export class Episode {
  /** Each time that a host is taken out of traffic. */
  readonly verdicts: Verdict[] = [];
  readonly #events = new TinyQueue<{ at: number; run: () => void }>([], (a, b) => a.at - b.at);
  readonly #players = new Map<string, { host: Host; watcher: Watcher; faults: Fault[]; told: string }>();
  readonly #suspected = new Set<Host>();
  #now: number;

  constructor(
    private readonly graph: PeerGraph,
    private readonly random: () => number,
    hosts: ReadonlySet<Host>,
    private readonly faults: readonly Fault[],
  ) {
    this.#now = Math.min(...faults.map(({ from }) => from)) - MARGIN_MS;
    for (const host of hosts) {
      const watcher = new Watcher();
      const assignment = graph.hear(host.delegate.agent, watcher.view);
      watcher.assign(assignment?.peers ?? [], assignment?.peersChecksum ?? 0);
      this.#players.set(host.delegate.address, {
        host,
        watcher,
        faults: faults.filter((each) => each.host === host),
        told: '',
      });
      this.#after(200 * random(), () => this.#step(host.delegate.address));
    }
  }

  play(): void {
    const end = Math.max(...this.faults.map(({ to }) => to)) + MARGIN_MS;
    for (let event = this.#events.pop(); event && event.at < end; event = this.#events.pop()) {
      this.#now = event.at;
      event.run();
    }
    for (const { host } of this.#players.values()) this.graph.hear(host.delegate.agent, new Watcher().view);
  }

  /** As health-aggregation does when a view changes. */
  review(host: Host): void {
    if (!this.graph.suspectedBy(host)) return void this.#suspected.delete(host);
    if (this.#suspected.has(host)) return;
    this.#suspected.add(host);
    const { address } = host.delegate;
    let isAnswered = false;
    this.#overBus(address, () => this.#inAgent(address, () => this.#overBus(address, () => (isAnswered = true))));
    this.#after(
      BUS_PING_MS,
      () => !isAnswered && this.graph.suspectedBy(host) && this.verdicts.push({ host, at: this.#now }),
    );
  }

  #step(address: string): void {
    this.#inAgent(address, (watcher) => {
      const askedAt = this.#now;
      const { ping, ask, wakeAt } = watcher.step(askedAt);
      for (const peer of ping)
        this.#send(address, peer, () => this.#inAgent(peer, (its) => its.hear(address, this.#now)));
      for (const peer of ask) {
        const take = (): void => this.#inAgent(address, () => watcher.takeAnswer(peer, askedAt, this.#now));
        this.#send(address, peer, () => this.#send(peer, address, take));
      }
      this.#after(wakeAt - askedAt + 1, () => this.#step(address));
    });
  }

  /** Runs it once the agent does, and tells the control plane of any change in its view. */
  #inAgent(address: string, run: (watcher: Watcher) => void): void {
    const player = this.#players.get(address);
    if (!player) return;
    const stopped = this.#faultOf(address, 'pause') ?? this.#faultOf(address, 'death');
    if (stopped) return this.#after(stopped.to - this.#now, () => this.#inAgent(address, run));
    run(player.watcher);
    const { view } = player.watcher;
    const told = `${view.reached} ${view.suspected}`;
    if (told === player.told) return;
    player.told = told;
    // Heartbeats keep their order, so one that is overtaken here counts for nothing.
    this.#overBus(address, () => player.told === told && this.graph.hear(player.host.delegate.agent, view));
  }

  #send(from: string, to: string, arrive: () => void): void {
    const delay = this.#delayOf(from, 'peers') + this.#delayOf(to, 'peers');
    if (delay < Infinity) this.#after(delay, arrive);
  }

  #overBus(address: string, arrive: () => void, waitMs = RESEND_MS): void {
    const delay = this.#delayOf(address, 'bus');
    if (delay < Infinity) this.#after(delay, arrive);
    else this.#after(waitMs, () => this.#overBus(address, arrive, 2 * waitMs));
  }

  /** Of one packet on a host's link. Infinity if it is lost. */
  #delayOf(address: string, path: 'peers' | 'bus'): number {
    if (!this.#players.has(address) || (this.#faultOf(address, 'death') ?? this.#faultOf(address, path)))
      return Infinity;
    const loss = this.#faultOf(address, 'loss')?.loss;
    if (!loss) return LINK_MS;
    return this.random() < loss.share ? Infinity : LINK_MS + this.random() * loss.jitterMs;
  }

  #faultOf(address: string, sort: Fault['sort']): Fault | undefined {
    return this.#players
      .get(address)
      ?.faults.find((each) => each.sort === sort && each.from <= this.#now && this.#now < each.to);
  }

  #after(ms: number, run: () => unknown): void {
    this.#events.push({ at: this.#now + ms, run });
  }
}
