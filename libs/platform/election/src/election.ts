import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { LeaderLease, leaseSubject, streams } from '@muster/contracts';
import { messageOf } from '@muster/contracts/core';
import type { Bus } from '@muster/platform/nats';
import { Emitter, type Clock, type Scope } from '@muster/platform/runtime';
import { openStream, readRecord, UnusableStoreError, writeRecord } from '@muster/platform/store';
import { Presence } from './presence.ts';
import { PeerClaim, type Peer } from './peer.ts';

const LEASE_MS = 3000;
const RENEW_MS = 750;
const POLL_MS = 200;
/** For a bridge that cannot reach its peer, or is refused its name. */
const REFUSED_POLL_MS = 1000;
const RELEASE_MS = 1500;
const REPLICAS_CHECK_MS = 5000;
/** Far more than two clocks should differ by. If they do, it costs one needless takeover. */
const LONG_DEAD_MS = 30_000;

/**
 * Picks the one replica of a service that leads. A standby takes over once the record has stood still for a whole
 * lease on its own clock, so a wrong clock cannot make leaders alternate, or at once if the leader has left the bus. It saves double work; safety rests on compare-and-set.
 */
export class Election {
  /** Fires at least as often as `isLeader` changes. */
  readonly changes = new Emitter();
  /** Why the last try to read or write the lease failed, if it did. */
  failure: unknown;
  readonly #holder = randomUUID();
  readonly #key: string;
  readonly #clock: Clock;
  readonly #peer: PeerClaim | undefined;
  readonly #presence: Presence;
  /** The sequence of this replica's last write, while it believes that to be the latest. */
  #written: number | undefined;
  #validUntil = 0;
  #isTaken = false;
  #pause: Scope | undefined;
  #seen = { sequence: -1, at: 0 };

  constructor(
    private readonly bus: Bus,
    /** Whether this replica is fit to lead. */
    private readonly isFit: () => boolean,
    electionKey?: string,
    peer?: Peer,
  ) {
    this.#peer = peer && new PeerClaim(peer, electionKey ?? '');
    this.#clock = bus.scope.clock;
    const name = electionKey === undefined ? bus.context.name : `${bus.context.name}.${electionKey}`;
    this.#key = leaseSubject(name);
    this.#presence = new Presence(bus, name);
  }

  isLeader(): boolean {
    return this.#clock.monotonic() < this.#validUntil;
  }

  /** Whether another replica held the lease when it was last read. */
  hasOtherLeader(): boolean {
    return this.#written === undefined && this.#isTaken && !this.#peer?.isRefused;
  }

  /** Has it look at the lease now, as when the replica has just become fit. */
  wake(): void {
    void this.#pause?.end();
  }

  /** Stands for election until the process stops, then hands over. */
  start(): void {
    const scope = this.bus.context.scope.child(this.#clock);
    this.#presence.show(scope, this.#holder);
    const running = this.#run(scope).catch(this.bus.context.exit);
    // The store that comes back may be another, which knows nothing of this lease.
    this.bus.changes.on(scope, () => (this.#validUntil = 0));
    scope.every(POLL_MS, () => this.changes.emit());
    // Opening it gives it any replicas that it lacks. No watch does that for this stream, and a renewal must not wait.
    scope.every(REPLICAS_CHECK_MS, () => {
      if (this.bus.isClustered) void openStream(this.bus, streams.leases).catch(() => undefined);
    });
    scope.defer(async () => {
      // A store that does not answer must not hold up the exit; the lease then runs out by itself.
      await Promise.race([running.then(() => this.#release()), once(this.#clock.timeout(RELEASE_MS), 'abort')]);
    });
  }

  async #run(scope: Scope): Promise<void> {
    const { bus } = this;
    let isOpen = false;
    while (!scope.isOver() && (await bus.whenConnected(scope.signal))) {
      try {
        if (!isOpen) await openStream(bus, streams.leases);
        isOpen = true;
        if (this.#written === undefined) await this.#contend();
        else if (this.isFit()) await this.#claim(this.#written);
        // So that a term never begins on what is left of an old lease, and lapses before its first renewal.
        else this.#validUntil = 0;
        this.failure = undefined;
      } catch (error) {
        if (error instanceof UnusableStoreError) throw error;
        const isNews = bus.connected && messageOf(error) !== messageOf(this.failure);
        bus.context.log[isNews ? 'warn' : 'debug']({ reason: messageOf(error) }, 'cannot take or renew the lead');
        this.failure = error;
        isOpen = false;
      }
      this.changes.emit();
      this.#pause = scope.child();
      await this.#pause.sleep(this.isLeader() && isOpen ? RENEW_MS : this.#peer?.isRefused ? REFUSED_POLL_MS : POLL_MS);
      this.wake();
    }
  }

  /** A replica that is not yet fit looks too, so that a dead leader's lease runs out while it reads the store. */
  async #contend(): Promise<void> {
    await this.#peer?.identify();
    const record = await readRecord(this.bus, streams.leases, { last_by_subj: this.#key });
    const sequence = record?.sequence ?? 0;
    const isLongDead = this.#seen.sequence < 0 && this.#clock.now() - (record?.time ?? 0) > LONG_DEAD_MS;
    if (sequence !== this.#seen.sequence)
      this.#seen = { sequence, at: isLongDead ? -Infinity : this.#clock.monotonic() };
    const hasRunOut = this.#clock.monotonic() - this.#seen.at >= LEASE_MS;
    const lease = leaseIn(record?.data);
    this.#isTaken = !hasRunOut && !['', this.#holder].includes(lease.holder);
    if (this.#isTaken && lease.showsPresence) void this.#lookFor(lease.holder, sequence);
    this.#peer?.requireName(lease.peer, this.#isTaken);
    if (!this.#isTaken && this.isFit()) await this.#claim(sequence);
  }

  async #lookFor(holder: string, sequence: number): Promise<void> {
    if (!(await this.#presence.hasLeft(holder)) || sequence !== this.#seen.sequence) return;
    this.#seen.at = -Infinity;
    this.wake();
  }

  async #claim(expected: number): Promise<void> {
    const sentAt = this.#clock.monotonic();
    this.#written = undefined;
    this.#written = await this.#write(this.#holder, expected);
    this.#validUntil = this.#written === undefined ? 0 : sentAt + LEASE_MS;
  }

  async #release(): Promise<void> {
    this.#validUntil = 0;
    if (this.#written !== undefined) await this.#write('', this.#written).catch(() => undefined);
  }

  async #write(holder: string, expected: number): Promise<number | undefined> {
    const lease = LeaderLease.create({ holder, showsPresence: true, ...this.#peer?.fields(this.#clock.now()) });
    return writeRecord(this.bus, this.#key, LeaderLease.encode(lease), expected, LEASE_MS);
  }
}

export function leaseIn(data: Uint8Array | undefined): LeaderLease {
  try {
    return LeaderLease.decode(data ?? new Uint8Array());
  } catch {
    return LeaderLease.create({ holder: 'someone unknown' });
  }
}
