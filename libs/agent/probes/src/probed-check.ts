import { coalesce } from './coalesce.ts';
import type { Outcome, Verdict } from './outcome.ts';
import { probeOnce } from './probe.ts';
import { RunningCheck } from './running-check.ts';
import { settingsOf } from './settings.ts';
import { extendStreak, isSuccess, NO_STREAK, ruleOf } from './thresholds.ts';

/** A check that is run once a period, one run at a time. */
export class ProbedCheck extends RunningCheck {
  readonly #settings = settingsOf(this.definition.check);
  #streak = NO_STREAK;
  /** A run in progress may have looked before the caller asked, so all who ask meanwhile share the next one. */
  readonly #enqueue = coalesce(async () => this.active && this.#run(this.active.signal));

  protected start(paused: AbortSignal): void {
    this.#schedule(Math.max(this.notBefore, this.clock.monotonic()), paused);
  }

  override async runNow(): Promise<Verdict | undefined> {
    return (await this.#enqueue()) ?? this.verdict;
  }

  #schedule(at: number, paused: AbortSignal): void {
    this.alarm.set(at, () => {
      void this.#enqueue().then(() => {
        const now = this.clock.monotonic();
        const isUnsettled = this.#streak.succeeding
          ? !isSuccess(this.verdict?.status)
          : this.verdict?.status !== 'failing';
        const { periodMs, retryMs } = this.#settings;
        // Consul counts from the end of a run.
        const next = (this.definition.check.dialect === 'consul' ? now : at) + (isUnsettled ? retryMs : periodMs);
        if (!paused.aborted) this.#schedule(Math.max(next, now), paused);
      });
    });
  }

  async #run(paused: AbortSignal): Promise<Outcome | undefined> {
    const inInitialDelay = this.clock.monotonic() < this.notBefore;
    const outcome = await probeOnce(this.clock, this.definition, paused);
    if (paused.aborted) return undefined;
    if (inInitialDelay) return outcome;

    this.#streak = extendStreak(this.#streak, outcome.status);
    const status = ruleOf(this.definition.check.dialect)(
      this.#streak,
      this.verdict?.status,
      outcome.status,
      this.#settings,
    );
    this.heardAt = this.clock.monotonic();
    if (status !== undefined) this.decide({ ...outcome, status });
    return outcome;
  }
}
