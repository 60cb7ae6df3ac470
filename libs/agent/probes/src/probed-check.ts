import { Alarm } from './alarm.ts';
import type { Outcome, Verdict } from './outcome.ts';
import { probeOnce } from './probe.ts';
import { RunningCheck } from './running-check.ts';
import { settingsOf } from './settings.ts';
import { extendStreak, NO_STREAK, ruleOf } from './thresholds.ts';

/** A check that is run once a period, one run at a time. */
export class ProbedCheck extends RunningCheck {
  readonly #settings = settingsOf(this.definition.check);
  readonly #alarm = new Alarm();
  #streak = NO_STREAK;
  /** Absent while paused. */
  #active: AbortController | undefined;
  #latestRun: Promise<unknown> = Promise.resolve();
  #waitingRun: Promise<Outcome | undefined> | undefined;

  resume(): void {
    if (this.#active) return;
    this.#active = new AbortController();
    this.assumeInitialStatus();
    this.#schedule(Math.max(this.notBefore, performance.now()), this.#active.signal);
  }

  pause(): void {
    this.#alarm.clear();
    this.#active?.abort();
    this.#active = undefined;
  }

  async runNow(): Promise<Verdict | undefined> {
    return (await this.#enqueue()) ?? this.verdict;
  }

  #schedule(at: number, paused: AbortSignal): void {
    this.#alarm.set(at, () => {
      void this.#enqueue().then(() => {
        const now = performance.now();
        // Consul counts from the end of a run.
        const next = (this.definition.check.dialect === 'consul' ? now : at) + this.#settings.periodMs;
        if (!paused.aborted) this.#schedule(Math.max(next, now), paused);
      });
    });
  }

  /** A run in progress may have looked before the caller asked, so all who ask meanwhile share the next one. */
  #enqueue(): Promise<Outcome | undefined> {
    this.#waitingRun ??= this.#latestRun.then(() => {
      this.#waitingRun = undefined;
      return this.#active && this.#run(this.#active.signal);
    });
    this.#latestRun = this.#waitingRun;
    return this.#waitingRun;
  }

  async #run(paused: AbortSignal): Promise<Outcome | undefined> {
    const { check, target, probe } = this.definition;
    const inInitialDelay = performance.now() < this.notBefore;
    const outcome = await probeOnce(check, target, paused, probe);
    if (paused.aborted) return undefined;
    if (inInitialDelay) return outcome;

    this.#streak = extendStreak(this.#streak, outcome.status);
    const status = ruleOf(check.dialect)(this.#streak, this.verdict?.status, outcome.status, this.#settings);
    this.heardAt = performance.now();
    if (status !== undefined) this.decide({ ...outcome, status });
    return outcome;
  }
}
