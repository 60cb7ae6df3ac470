import { SECOND } from '@muster/contracts/core';

/** Between two pings to a peer that is heard. */
const PING_MS = 200;
/** After this long without a sign of life, the peer's kernel is asked. */
const SILENCE_MS = 2 * PING_MS;
const ASK_MS = 100;
/** Unanswered questions that make a suspicion. A silent agent's kernel is asked so often that it needs more. */
const ASKS = { usual: 3, afterAnswer: 6 };
/** After this many it asks only at the slow pace. */
const QUICK_ASKS = 12;
/** For pings to a peer that is not heard, and for questions that are not urgent. */
const SLOW_MS = 2 * SECOND;
/** How often it makes sure that the kernel of a peer which is heard would answer, and how long that holds. */
const VERIFY = { everyMs: 30 * SECOND, holdsMs: 40 * SECOND };
/** A step that is later than this shows that the watcher itself was stalled. */
const STALL_MS = 100;

/** What a watcher says in each heartbeat. The two sets have a bit for each peer, in the order of its assignment. */
export interface PeerView {
  readonly peersChecksum: number;
  readonly reached: number;
  readonly suspected: number;
}

interface Step {
  /** The addresses to send a ping to. */
  readonly ping: string[];
  /** Those whose kernels to ask. */
  readonly ask: string[];
  /** Infinity without peers. */
  readonly wakeAt: number;
}

class Peer {
  pingedAt = -Infinity;
  heardAt = -Infinity;
  askedAt = -Infinity;
  answeredAt = -Infinity;
  roundTripMs = 0;
  /** Its kernel has answered since its agent was last heard. */
  isAgentSilent = false;
  /** Of the present silence: how many questions, and when the first was asked. */
  asks = 0;
  firstAskedAt = Infinity;
  isSuspected = false;

  constructor(readonly address: string) {}

  /** Silence means nothing unless both its pings and its kernel's answers are known to get through. */
  get isReached(): boolean {
    return this.heardAt > -Infinity && this.answeredAt > this.heardAt - VERIFY.holdsMs;
  }

  get aliveAt(): number {
    return Math.max(this.heardAt, this.answeredAt);
  }

  endSilence(): void {
    this.asks = 0;
    this.firstAskedAt = Infinity;
    this.isSuspected = false;
  }
}

/**
 * Decides which of a few peers have died. Peers ping each other, and no ping is answered. When one falls silent, its
 * kernel is asked: that answers for as long as the host lives, whatever has become of its agent. It does no I/O.
 */
export class Watcher {
  #peers: Peer[] = [];
  #checksum = 0;
  #pingAt = -Infinity;
  #wakeAt = Infinity;
  #awakeSince = -Infinity;

  get view(): PeerView {
    const bitsOf = (holds: (peer: Peer) => boolean): number =>
      this.#peers.reduce((bits, peer, at) => (holds(peer) ? bits | (1 << at) : bits), 0);
    return {
      peersChecksum: this.#checksum,
      reached: bitsOf((peer) => peer.isReached),
      suspected: bitsOf((peer) => peer.isSuspected),
    };
  }

  /** A step is due after it. What it knows of the peers that it keeps stays. */
  assign(addresses: readonly string[], checksum: number): void {
    this.#peers = addresses.map((address) => this.#find(address) ?? new Peer(address));
    this.#checksum = checksum;
  }

  hear(address: string, now: number): void {
    const peer = this.#find(address);
    if (!peer) return;
    peer.heardAt = now;
    peer.isAgentSilent = false;
    peer.endSilence();
  }

  /** Its kernel has answered the question of that time. */
  takeAnswer(address: string, askedAt: number, now: number): void {
    const peer = this.#find(address);
    if (!peer) return;
    peer.answeredAt = now;
    peer.roundTripMs = now - askedAt;
    peer.isAgentSilent ||= peer.asks > 0;
    peer.endSilence();
  }

  /** What it has missed up to now may be its own fault. */
  doubtItself(now: number): void {
    this.#awakeSince = now;
    for (const peer of this.#peers) peer.endSilence();
  }

  step(now: number): Step {
    if (now > this.#wakeAt + STALL_MS) this.doubtItself(now);
    const isPingDue = now >= this.#pingAt;
    if (isPingDue) this.#pingAt = now + PING_MS;
    const [ping, ask]: [string[], string[]] = [[], []];
    let wakeAt = this.#peers.length > 0 ? this.#pingAt : Infinity;
    for (const peer of this.#peers) {
      // One that has missed its pings for a while may be behind a firewall, or may not have this host as a peer yet.
      const isHeard = now < peer.aliveAt + 2 * SLOW_MS;
      if (isPingDue && (isHeard || now >= peer.pingedAt + SLOW_MS)) {
        peer.pingedAt = now;
        ping.push(peer.address);
      }
      if (now >= this.#askAt(peer, now)) {
        if (now >= this.#silentAt(peer) && peer.asks++ === 0) peer.firstAskedAt = now;
        peer.askedAt = now;
        ask.push(peer.address);
      }
      const suspectAt = this.#suspectAt(peer);
      // A watcher that hears nobody is more likely cut off itself.
      peer.isSuspected ||= now >= suspectAt && this.#peers.some(({ aliveAt }) => aliveAt > peer.firstAskedAt);
      wakeAt = Math.min(wakeAt, this.#askAt(peer, now), now < suspectAt ? suspectAt : Infinity);
    }
    this.#wakeAt = wakeAt;
    return { ping, ask, wakeAt };
  }

  #silentAt(peer: Peer): number {
    return peer.isReached ? Math.max(peer.aliveAt, this.#awakeSince) + SILENCE_MS : Infinity;
  }

  #askAt(peer: Peer, now: number): number {
    if (peer.asks > 0) return peer.askedAt + (peer.asks < QUICK_ASKS ? ASK_MS : SLOW_MS);
    // Nothing but pings goes to an address until one has come from there.
    const verifyAt = Math.max(peer.answeredAt + VERIFY.everyMs, peer.askedAt + SLOW_MS);
    return Math.min(this.#silentAt(peer), Math.max(verifyAt, now) < peer.heardAt + SLOW_MS ? verifyAt : Infinity);
  }

  #suspectAt({ asks, firstAskedAt, isAgentSilent, roundTripMs }: Peer): number {
    const needed = isAgentSilent ? ASKS.afterAnswer : ASKS.usual;
    return asks < needed ? Infinity : firstAskedAt + needed * ASK_MS + roundTripMs;
  }

  #find(address: string): Peer | undefined {
    return this.#peers.find((peer) => peer.address === address);
  }
}
