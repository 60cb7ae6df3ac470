import { agentCalls, Heartbeat, type CheckResult, type Session, type Welcome } from '@muster/contracts';
import { tell, type Bus } from '@muster/platform/nats';
import { Emitter, type CancelTimer, type Scope } from '@muster/platform/runtime';
import { Outbox } from './outbox.ts';
import type { Peering } from './peering.ts';
import { callUntilAnswered } from './persistent-call.ts';

/** Sends the reports and heartbeats of one session, until its scope ends. */
export class LiveSession {
  readonly #outbox: Outbox;
  readonly #news = new Emitter();
  #sent = 0;
  #acknowledged = 0;
  #beatAt = 0;
  #stopHeartbeats: CancelTimer | undefined;

  constructor(
    private readonly bus: Bus,
    readonly scope: Scope,
    private welcome: Welcome,
    resultsOf: (workload: string) => readonly CheckResult[],
    private readonly peering: Peering | undefined,
  ) {
    this.#outbox = new Outbox(welcome, resultsOf);
    scope.defer(() => this.#stopHeartbeats?.());
    // Finding out that a server hangs, and reaching another, uses up most of a lease.
    bus.changes.on(scope, () => this.isEstablished && this.#beat());
    peering?.changes.on(scope, () => this.isEstablished && this.#beat());
  }

  get id(): Session {
    return this.welcome.session;
  }

  /** Whether the control plane has stored a complete report of this session. */
  get isEstablished(): boolean {
    return this.#acknowledged > 0;
  }

  /** Whether all results so far are stored. */
  get isIdle(): boolean {
    return this.#outbox.isEmpty && this.#acknowledged === this.#sent;
  }

  refresh(welcome: Welcome): void {
    const intervalChanged = welcome.heartbeatMs !== this.welcome.heartbeatMs;
    this.welcome = welcome;
    if (intervalChanged && this.#stopHeartbeats) this.#startHeartbeats();
    this.#outbox.welcome(welcome);
    this.#news.emit();
  }

  resend(): void {
    this.#outbox.addEverything();
    this.#news.emit();
  }

  report(workload: string, result: CheckResult): void {
    this.#outbox.add(workload, result);
    this.#news.emit();
  }

  /** Rejects if the control plane ends the session. */
  async sendReports(onAcknowledged: () => void): Promise<void> {
    const { scope } = this;
    while ((await this.#news.until(() => !this.#outbox.isEmpty, scope.signal)) && !scope.isOver()) {
      const report = this.#outbox.take();
      this.#sent = report.sequence;
      const reply = await callUntilAnswered(
        this.bus,
        scope,
        agentCalls.report,
        () => {
          // A heartbeat ahead of the first report would only get that report asked for.
          if (!this.#stopHeartbeats) this.#startHeartbeats();
          return this.#isHeartbeatNear() ? { ...report, heartbeat: this.#takeHeartbeat() } : report;
        },
        ['superseded', 'session-ended'],
      );
      if (!reply) return;
      this.#acknowledged = report.sequence;
      onAcknowledged();
    }
  }

  #startHeartbeats(): void {
    this.#stopHeartbeats?.();
    if (this.scope.isOver()) return;
    this.#beatAt = this.scope.clock.monotonic();
    this.#stopHeartbeats = this.scope.clock.after(this.welcome.heartbeatMs, () => this.#beat());
  }

  #isHeartbeatNear(): boolean {
    return this.isEstablished && this.scope.clock.monotonic() - this.#beatAt >= this.welcome.heartbeatMs / 2;
  }

  /** The next is due an interval after this one. */
  #takeHeartbeat(): Heartbeat {
    this.#startHeartbeats();
    const { session, assignmentChecksum } = this.welcome;
    return Heartbeat.create({ session, assignmentChecksum, sequence: this.#acknowledged, ...this.peering?.view });
  }

  #beat(): void {
    tell(this.bus, agentCalls.heartbeat, this.#takeHeartbeat());
  }
}
