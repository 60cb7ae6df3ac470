import type { Draft, LeaderLease } from '@muster/contracts';
import { formatTime, MusterError } from '@muster/contracts/core';
import { setting, text } from '@muster/platform/runtime';

export const peerSettings = {
  replaces: setting(text('identity'), 'take over the name in --cluster from this one, whose bridge has stopped'),
};

/** The system at a bridge's other end. The first to lead under a name keeps that name. */
export interface Peer {
  /** What an identity stands for, as in "the cluster". */
  readonly noun: string;
  /** The identity from which the name may be taken. */
  readonly replaces: string | undefined;
  /** Asked until it answers. */
  identify(): Promise<string>;
  /** Why the bridge is not in step with it. */
  trouble(): string | undefined;
}

/** What a bridge's lease says of its peer. */
export class PeerClaim {
  /** Until the peer is known, and the name is not another's. */
  isRefused = true;
  #identity: string | undefined;
  #troubleSince: string | undefined;

  constructor(
    private readonly peer: Peer,
    private readonly name: string,
  ) {}

  async identify(): Promise<void> {
    this.#identity ??= await this.peer.identify();
  }

  /** Throws if the name is another peer's. */
  requireName(owner: string, isHeld: boolean): void {
    const { noun, replaces } = this.peer;
    this.isRefused = owner !== '' && owner !== this.#identity && (owner !== replaces || isHeld);
    if (!this.isRefused) return;
    const cause = `the name ${this.name} belongs to ${noun} ${owner}, and this bridge serves ${this.#identity}`;
    const cure = `give it a --cluster of its own, or to succeed the other, stop that one's bridge and add --replaces ${owner}`;
    throw new MusterError('conflict', `${cause}; ${cure}`);
  }

  fields(now: number): Draft<LeaderLease> {
    const trouble = this.peer.trouble();
    this.#troubleSince = trouble === undefined ? undefined : (this.#troubleSince ?? formatTime(now));
    return { peer: this.#identity, trouble, troubleSince: this.#troubleSince };
  }
}
