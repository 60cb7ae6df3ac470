import type { AgentStatus, Session } from '@muster/contracts';
import { evaluateLease, SilenceCount, type Link, type LivenessState } from '@muster/domain/health';
import { isSameSession } from '@muster/domain/model';
import { Deadlines, Emitter, type Allowance, type Scope } from '@muster/platform/runtime';

/** What this leader knows of an agent's current session. Times are on the listening clock. */
export interface Lease {
  readonly session: Session;
  readonly zone: string;
  leaseMs: number;
  heardAt: number;
  /** Once set, it stays: the agent must start a new session. */
  expiredAt: number | undefined;
  /** When it last answered a ping, after that. */
  answeredAt?: number;
  liveness: LivenessState | undefined;
  /** The agents that have found its host dead, until it sends a complete report. */
  unreachableBy?: readonly string[];
  /** The sequence of the latest report that came in, and of the latest that is stored with none missed before it. */
  received: number;
  stored: number;
  /** That of the latest complete report that came in. The agent sends it until it is stored. */
  complete: number;
  /** Whether the store is taken to have all that earlier leaders acknowledged. Undefined until that matters. */
  isInherited?: boolean;
  /** The agent's share of reports, which would take as long to look up as the lease does. */
  allowance?: Allowance;
}

/** Most leases turn out to have been renewed, so they are looked at together, a little early. */
const ROUND_MS = 250;
const NO_REPORTS = { received: 0, stored: 0, complete: 0 };

/** Evaluates agents by their silence. It does no I/O. */
export class AgentLeases {
  /** Fires with the key of an agent whose lease has expired, whose hold has begun or ended, or whose host is dead. */
  readonly losses = new Emitter<string>();
  readonly #leases = new Map<string, Lease>();
  readonly #held = new Set<string>();
  readonly #count = new SilenceCount();
  readonly #deadlines: Deadlines;

  constructor(
    scope: Scope,
    /** The listening clock. */
    readonly now: () => number,
  ) {
    this.#deadlines = new Deadlines(scope, (key) => this.#review(key), now);
  }

  get held(): number {
    return this.#held.size;
  }

  get(key: string): Lease | undefined {
    return this.#leases.get(key);
  }

  isHeld(key: string): boolean {
    return this.#held.has(key);
  }

  /** The lease, if it is of this session and has not expired. */
  live(key: string, session: Session): Lease | undefined {
    const lease = this.#leases.get(key);
    return lease?.expiredAt === undefined && isSameSession(lease?.session, session) ? lease : undefined;
  }

  linkTo(key: string | undefined): Link {
    const lease = key === undefined ? undefined : this.#leases.get(key);
    if (lease?.unreachableBy && lease.expiredAt === undefined) return { state: 'unreachable', by: lease.unreachableBy };
    if (lease?.expiredAt === undefined) return { state: lease ? 'live' : 'none' };
    return { state: 'expired', session: lease.session, held: lease.liveness === 'held' };
  }

  /** Follows an agent's record. `stored` is what an earlier leader made of the same session. */
  track(key: string, { session, zone, leaseMs }: AgentStatus, stored?: { held: boolean }): void {
    const old = this.#leases.get(key);
    if (old && isSameSession(old.session, session)) {
      old.leaseMs = leaseMs;
      return;
    }
    this.forget(key);
    // An agent that says hello again and again without ever reporting is not alive.
    const heardAt = old?.received === 0 && old.expiredAt === undefined ? old.heardAt : this.now();
    const expiredAt = stored ? this.now() : undefined;
    const lease = { session, zone, leaseMs, heardAt, expiredAt, liveness: undefined, ...NO_REPORTS };
    this.#leases.set(key, lease);
    if (stored) this.#setLiveness(key, lease, stored.held ? 'held' : undefined);
    else this.#review(key);
  }

  forget(key: string): void {
    const lease = this.#leases.get(key);
    if (lease) this.#setLiveness(key, lease, undefined);
    this.#leases.delete(key);
    this.#deadlines.set(key, undefined);
  }

  /** The deadline is left where it is and moved when it comes up, which keeps a heartbeat cheap. */
  hear(key: string, lease: Lease): void {
    lease.heardAt = this.now();
    if (lease.liveness !== 'heard') this.#review(key);
  }

  /** Of an agent that runs, and waits for registration to give it a session. */
  hearWaiting(key: string): void {
    const lease = this.#leases.get(key);
    if (lease && lease.expiredAt === undefined) this.hear(key, lease);
  }

  markUnreachable(key: string, lease: Lease, by: readonly string[]): void {
    if (this.#leases.get(key) !== lease || lease.expiredAt !== undefined) return;
    lease.unreachableBy = by;
    this.losses.emit(key);
  }

  /** Holds the agent, and those lost with it, if they are part of a mass silence by now. */
  holdIfMassSilence(key: string): void {
    for (const other of this.#count.toHold(this.#leases.get(key)?.zone ?? '')) {
      const lease = this.#leases.get(other);
      if (lease) this.#setLiveness(other, lease, 'held');
      this.losses.emit(other);
    }
  }

  /** Ends every hold, and returns whose they were. The wait for cleanup starts over. */
  resume(): string[] {
    const keys = [...this.#held];
    for (const key of keys) {
      const lease = this.#leases.get(key);
      if (!lease) continue;
      lease.expiredAt = this.now();
      this.#setLiveness(key, lease, undefined);
      // A review would count it as lost again, towards the very silence that has been waved through.
      this.#deadlines.set(key, undefined);
      this.losses.emit(key);
    }
    return keys;
  }

  #review(key: string): void {
    const lease = this.#leases.get(key);
    if (!lease || lease.liveness === 'held') return;
    const now = this.now();
    const { liveness, wakeAt } = evaluateLease(lease, now);
    this.#setLiveness(key, lease, liveness);
    const round = wakeAt && wakeAt - (wakeAt % ROUND_MS);
    this.#deadlines.set(key, round && round > now ? round : wakeAt);
    if (liveness !== 'lost' || lease.expiredAt !== undefined) return;
    lease.expiredAt = this.now();
    this.holdIfMassSilence(key);
    if (!this.#held.has(key)) this.losses.emit(key);
  }

  #setLiveness(key: string, lease: Lease, liveness: LivenessState | undefined): void {
    if (liveness === lease.liveness) return;
    lease.liveness = liveness;
    this.#count.set(key, lease.zone, liveness);
    if (liveness === 'held') this.#held.add(key);
    else this.#held.delete(key);
  }
}
