import { randomUUID } from 'node:crypto';
import {
  agentCalls,
  commands,
  Heartbeat,
  type Assignment,
  type Call,
  type CheckResult,
  type Claim,
  type Hello,
  type RunAction,
  type Session,
  type StepResult,
  type Welcome,
} from '@muster/contracts';
import { backoff, hasCode, isSame, SECOND } from '@muster/contracts/core';
import { isSameSession } from '@muster/domain/model';
import { call, handle, tell, type Bus } from '@muster/platform/nats';
import { Emitter, type CancelTimer, type Counter, type Scope } from '@muster/platform/runtime';
import { AssignmentLog } from './assignment-log.ts';
import { LiveSession } from './live-session.ts';
import type { Peering } from './peering.ts';
import { callUntilAnswered } from './persistent-call.ts';

/** What an agent says of itself. */
export type Introduction = Pick<Hello, 'claims' | 'serviceAccount' | 'version' | 'refusesRemoteExec'>;

/** An assignment with the claim that it answers, which may have been replaced since. */
export type Placement = Readonly<{ claim: Claim; assignment: Assignment }>;

/** The side that runs the checks. A `MusterError` from a command goes back to whoever gave the command. */
export interface Workloads {
  /** Called after each hello, ahead of the complete report. */
  assign(placements: readonly Placement[]): void;
  /** The control plane keeps what it has stored for a check that is left out. */
  resultsOf(workload: string): readonly CheckResult[];
  runChecks(workload: string, check: string): Promise<readonly CheckResult[]>;
  setTtlCheck(workload: string, result: CheckResult): Promise<void> | void;
  /** Absent if no workload has actions. */
  runAction?(request: RunAction): Promise<StepResult>;
  /** The agent has left the fleet. The reporter has stopped for good, and the bus may be closed. */
  dismissed(): void;
}

/** Until a welcome names the interval. */
const WAITING_HEARTBEAT_MS = 2 * SECOND;

const NO_ACTIONS: StepResult = { state: 'failed', message: 'not run: this agent has no actions', output: '' };

/** Holds a session for the bus's identity, and keeps the control plane told of every result. */
export class Reporter {
  readonly #instance = randomUUID();
  readonly #scope: Scope;
  /** Ends ahead of the rest, since a hello that followed a leave would undo it. */
  readonly #helloScope: Scope;
  readonly #wakeUp = new Emitter();
  readonly #progress = new Emitter();
  readonly #log: AssignmentLog;
  readonly #acknowledged: Counter;
  #introduction: Introduction;
  /** Those of the latest welcome. */
  #welcomedClaims: readonly Claim[] | undefined;
  /** Stays after its end, for the next hello to name. */
  #session: LiveSession | undefined;
  #helloIsDue = true;
  #superseded = false;
  /** Why the last hello was refused as a whole. It would be again, until the claims change. */
  #refusal: string | undefined;
  /** Sessions in a row that ended before they were of use. */
  #failedSessions = 0;
  #refusals = 0;
  #cancelNextTry: CancelTimer | undefined;

  constructor(
    private readonly bus: Bus,
    introduction: Introduction,
    private readonly workloads: Workloads,
    private readonly peering?: Peering,
  ) {
    const { scope, log, metrics, exit } = bus.context;
    this.#scope = scope.child();
    this.#helloScope = this.#scope.child();
    this.#introduction = introduction;
    this.#log = new AssignmentLog(log);
    this.#acknowledged = metrics.counter('agent_reports_total', 'Reports that were acknowledged as stored');
    this.#scope.defer(() => this.#cancelNextTry?.());
    bus.changes.on(this.#scope, (connected) => connected && this.#sayHello());
    this.#handleCommands();
    this.#sendHellos().catch(exit);
  }

  /** Another process has taken the name, and this one is silent until `introduce` is called. */
  get isSuperseded(): boolean {
    return this.#superseded;
  }

  get refusedClaims(): number {
    return this.#log.refused;
  }

  /** Why results do not reach the control plane, if they do not. */
  get problem(): string | undefined {
    if (this.#superseded) return 'another agent has taken this name';
    if (this.#refusal !== undefined) return this.#refusal;
    if (!this.#session || this.#session.scope.isOver()) return 'waiting for a session';
    return this.#session.isEstablished ? undefined : 'waiting for the first report to be stored';
  }

  /** Changes the claims. It also takes the name back from an agent that has superseded this one. */
  introduce(introduction: Introduction): void {
    if (isSame(introduction, this.#introduction) && !this.#superseded) return;
    this.#introduction = introduction;
    this.#superseded = false;
    this.#sayHello();
  }

  /** Tells of a changed result, which `resultsOf` must give from now on. */
  report(workload: string, result: CheckResult): void {
    this.#session?.report(workload, result);
  }

  /** Waits until the control plane has stored the claims and the results so far. False if the signal aborts first. */
  whenStored(signal: AbortSignal): Promise<boolean> {
    const isStored = (): boolean =>
      this.#welcomedClaims === this.#introduction.claims && this.#session?.isIdle === true;
    return this.#progress.until(isStored, signal);
  }

  /** Why the latest welcome refused the claim, if it did. */
  refusalOf(workload: string): string | undefined {
    return this.#log.refusalOf(workload);
  }

  /** Stops for good, and removes what this process registered, unless another has taken its name since. */
  async leave(): Promise<void> {
    void this.#helloScope.end();
    // The scope lasts until the answer, since the control plane waits for its dismissal to be obeyed.
    await call(this.bus, agentCalls.leave, { instance: this.#instance }, { timeoutMs: 5 * SECOND }).finally(() =>
      this.#scope.end(),
    );
  }

  #sayHello(): void {
    this.#helloIsDue = true;
    this.#wakeUp.emit();
  }

  async #sendHellos(): Promise<void> {
    const scope = this.#helloScope;
    const isDue = (): boolean => this.#helloIsDue && !this.#superseded;
    while ((await this.#wakeUp.until(isDue, scope.signal)) && !scope.isOver()) {
      if (this.#failedSessions > 0) await scope.sleep(backoff(this.#failedSessions, 100, 2 * SECOND));
      let claims: readonly Claim[] = [];
      await this.bus.whenConnected(scope.signal);
      const advertised = this.peering?.address;
      const peerAddress = (await advertised) ?? '';
      const stopBeating = scope.clock.every(WAITING_HEARTBEAT_MS, () => this.#beatWithoutSession());
      try {
        const welcome = await callUntilAnswered(
          this.bus,
          scope,
          agentCalls.hello,
          () => {
            this.#helloIsDue = this.peering?.address !== advertised;
            claims = this.#introduction.claims;
            const renew = this.#session?.scope.isOver() ?? false;
            const session = { instance: this.#instance, previous: this.#session?.id, renew };
            return { ...this.#introduction, ...session, peerAddress, knowsExpectations: true };
          },
          ['superseded', 'invalid'],
        );
        if (welcome) this.#accept(welcome, claims);
      } catch (error) {
        if (hasCode(error, 'invalid')) this.#takeRefusal(error.message);
        else if (hasCode(error, 'superseded')) this.#stopAsSuperseded();
        else throw error;
      } finally {
        stopBeating();
      }
    }
  }

  /** The name's lease runs meanwhile, and the wait for a welcome is no fault of this host. */
  #beatWithoutSession(): void {
    if (this.#session?.scope.isOver() ?? true) tell(this.bus, agentCalls.heartbeat, Heartbeat.create({}));
  }

  #accept(welcome: Welcome, claims: readonly Claim[]): void {
    this.#refusal = undefined;
    this.#welcomedClaims = claims;
    const isNew = !isSameSession(welcome.session, this.#session?.id);
    if (isNew) this.bus.context.log.info({ session: welcome.session.number }, 'started a session');
    this.#log.note(welcome.assignments);
    this.workloads.assign(
      claims.flatMap((claim, index) => {
        const assignment = welcome.assignments[index];
        return assignment ? [{ claim, assignment }] : [];
      }),
    );
    if (isNew) this.#begin(welcome);
    else this.#session?.refresh(welcome);

    this.#cancelNextTry?.();
    this.#refusals = this.#log.refused === 0 ? 0 : this.#refusals + 1;
    if (this.#refusals === 0) return;
    this.#cancelNextTry = this.#scope.clock.after(backoff(this.#refusals, SECOND, 5 * SECOND), () => this.#sayHello());
  }

  #begin(welcome: Welcome): void {
    void this.#session?.scope.end();
    const resultsOf = (name: string): readonly CheckResult[] => this.workloads.resultsOf(name);
    this.#session = new LiveSession(this.bus, this.#scope.child(), welcome, resultsOf, this.peering);
    const onAcknowledged = (): void => {
      this.#acknowledged.inc();
      this.#progress.emit();
    };
    this.#session.sendReports(onAcknowledged).catch(() => this.#renew());
  }

  #renew(): void {
    const session = this.#session;
    if (!session || session.scope.isOver()) return;
    this.bus.context.log.warn({ session: session.id.number }, 'the session has ended; starting another');
    this.#failedSessions = session.isEstablished ? 0 : this.#failedSessions + 1;
    void session.scope.end();
    this.#sayHello();
  }

  #takeRefusal(reason: string): void {
    if (reason !== this.#refusal) this.bus.context.log.error({ reason }, 'the control plane refuses these workloads');
    this.#refusal = reason;
  }

  #stopAsSuperseded(): void {
    void this.#session?.scope.end();
    this.#session = undefined;
    this.#superseded = true;
    const { namespace, name } = this.bus.identity;
    this.bus.context.log.error(
      { agent: `${namespace}/${name}` },
      `duplicate name: another agent has started as ${namespace}/${name}, so this one has stopped reporting; ` +
        'give each a name of its own, or send SIGHUP to take the name back',
    );
  }

  #handleCommands(): void {
    const holdsName = (): boolean => !this.#superseded;
    handle(this.bus, this.#scope, commands.ping, () => ({}), holdsName);
    this.#handle(commands.directive, ({ action, peers, peersChecksum }) => {
      if (action === 'renew') this.#renew();
      else if (action === 'refresh') this.#sayHello();
      else if (action === 'resend') this.#session?.resend();
      else if (action === 'watch') this.peering?.assign(peers, peersChecksum);
      return {};
    });
    this.#handle(commands.runChecks, async ({ workload, check }) => ({
      results: await this.workloads.runChecks(workload, check),
    }));
    this.#handle(commands.setTtlCheck, async ({ workload, result }) => {
      await this.workloads.setTtlCheck(workload, result);
      return {};
    });
    this.#handle(commands.runAction, (request) => this.workloads.runAction?.(request) ?? NO_ACTIONS);
    this.#handle(commands.dismiss, () => {
      void this.#scope.end();
      // By then the answer has been written to the socket.
      setImmediate(() => this.workloads.dismissed());
      return {};
    });
  }

  /** Processes that share a name share its subjects, so one must not answer, even with an error, for another. */
  #handle<Request extends { session: Session }, Reply>(
    command: Call<Request, Reply>,
    handler: (request: Request) => Reply | Promise<Reply>,
  ): void {
    handle(this.bus, this.#scope, command, (request) =>
      isSameSession(request.session, this.#session?.id) ? handler(request) : new Promise<Reply>(() => undefined),
    );
  }
}
