import type { Check } from '@muster/contracts';
import { isSame } from '@muster/contracts/core';
import type { Clock } from '@muster/platform/runtime';
import { Alarm } from './alarm.ts';
import type { Guard } from './guard.ts';
import { isResult, type Outcome, type Probe, type Verdict } from './outcome.ts';
import { Reason } from './reason.ts';
import type { CheckState } from './saved.ts';
import { isStartup, settingsOf } from './settings.ts';
import type { Target } from './target.ts';
import { isSuccess } from './thresholds.ts';

export interface Definition {
  readonly check: Check;
  readonly target: Target;
  /** Runs in place of the check's handler. */
  readonly probe?: Probe;
  readonly guard?: Guard;
}

/** The message of a verdict that no run stands behind. */
const ASSUMED = 'initial status';

/** One definition of a check, and its verdict. An edit makes a new one, which inherits the state. */
export abstract class RunningCheck {
  verdict: Verdict | undefined;
  heardAt: number;
  /** The end of the initial delay. */
  protected readonly notBefore: number;
  protected readonly alarm: Alarm;
  /** Absent while paused. */
  protected active: AbortController | undefined;
  #reason: Reason | undefined;

  constructor(
    protected readonly clock: Clock,
    readonly definition: Definition,
    state: CheckState,
    startedAt: number,
    private readonly onChange: (verdict: Verdict) => void,
  ) {
    this.alarm = new Alarm(clock);
    this.verdict = state.verdict;
    this.heardAt = state.heardAt;
    this.notBefore = startedAt + settingsOf(definition.check).initialDelayMs;
  }

  /** A startup check that has passed stays so. */
  get finished(): boolean {
    return isStartup(this.definition.check) && isSuccess(this.verdict?.status);
  }

  /** Does nothing if it is running already. */
  resume(): void {
    if (this.active) return;
    const { signal } = (this.active = new AbortController());
    this.#assumeInitialStatus();
    // That may have finished a startup check.
    if (!signal.aborted) this.start(signal);
  }

  pause(): void {
    this.alarm.clear();
    this.#dropReason();
    this.active?.abort();
    this.active = undefined;
  }

  /** The freshest result that can be had. */
  runNow(): Promise<Verdict | undefined> {
    return Promise.resolve(this.verdict);
  }

  protected abstract start(paused: AbortSignal): void;

  #assumeInitialStatus(): void {
    const status = this.definition.check.consul?.initialStatus ?? '';
    if (!isResult(status) || isResult(this.verdict?.status ?? '')) return;
    this.heardAt = this.clock.monotonic();
    this.decide({ status, message: ASSUMED });
  }

  /** A new status is told at once, and a new reason for the same one soon. A check that passes needs no reason. */
  protected decide(outcome: Outcome): void {
    const { status, message } = outcome;
    if (status !== this.verdict?.status || this.verdict.message === ASSUMED) return this.announce(outcome);
    if (status === 'passing') return;
    this.#reason ??= this.#follow(this.verdict);
    this.#reason.hear(message);
  }

  protected announce(verdict: Verdict): void {
    this.#dropReason();
    if (isSame(verdict, this.verdict)) return;
    if (verdict.status !== 'passing') this.#reason = this.#follow(verdict);
    this.#tell(verdict);
  }

  #follow({ status, message }: Verdict): Reason {
    return new Reason(this.clock, message, (reason) => this.#tell({ status, message: reason }));
  }

  #dropReason(): void {
    this.#reason?.stop();
    this.#reason = undefined;
  }

  #tell(verdict: Verdict): void {
    this.verdict = verdict;
    this.onChange(verdict);
  }
}
