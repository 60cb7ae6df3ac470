import { Alarm } from './alarm.ts';
import type { Outcome, Verdict } from './outcome.ts';
import { probeOnce } from './probe.ts';
import { RunningCheck } from './running-check.ts';
import { settingsOf } from './settings.ts';
import { countResult, NO_STREAK } from './thresholds.ts';

/** A check that is run at a fixed rate, one run at a time. */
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
        if (!paused.aborted) this.#schedule(Math.max(at + this.#settings.periodMs, performance.now()), paused);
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

    const { streak, decisive } = countResult(this.#streak, this.verdict?.status, outcome.status, this.#settings);
    this.#streak = streak;
    this.heardAt = performance.now();
    if (decisive) this.decide(outcome);
    return outcome;
  }
}
