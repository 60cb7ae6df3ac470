import type { Check, CheckResult } from '@muster/contracts';
import { isSame, MusterError } from '@muster/contracts/core';
import { STARTING_ANEW } from '@muster/domain/model';
import type { Clock } from '@muster/platform/runtime';
import type { Guard } from './guard.ts';
import { isResult, type Probe, type Verdict } from './outcome.ts';
import { ProbedCheck } from './probed-check.ts';
import type { Definition, RunningCheck } from './running-check.ts';
import { restoreCheckState, type CheckState, type SavedCheck } from './saved.ts';
import { isStartup } from './settings.ts';
import type { Target } from './target.ts';
import { TtlCheck } from './ttl-check.ts';

export interface Plan extends Target {
  readonly checks: readonly Check[];
  /** Functions to run in place of the checks' handlers, by the name of the check. */
  readonly probes?: ReadonlyMap<string, Probe>;
  readonly guard?: Guard;
}

interface MonitorOptions {
  readonly clock: Clock;
  /** What `save` gave in an earlier process. */
  readonly saved?: readonly SavedCheck[];
  /** How much later than now its first runs are due. */
  readonly offsetMs?: number;
  /** Called when a check's status changes, or the reason for it. It must not throw. */
  readonly onChange: (result: CheckResult) => void;
}

const resultOf = (name: string, { status, message }: Verdict): CheckResult => ({ name, status, message });

/** Such a result may be a nightly job's, which a restart neither undoes nor repeats. */
const outlastsRestart = ({ ttl, role }: Check): boolean =>
  ttl !== undefined && role !== 'startup' && role !== 'liveness';

/** Runs the checks of one workload. Initial delays count from its creation, or from `startAnew`. */
export class Monitor {
  #startedAt: number;
  #saved: readonly SavedCheck[];
  #checks = new Map<string, RunningCheck>();

  constructor(private readonly options: MonitorOptions) {
    this.#saved = options.saved ?? [];
    this.#startedAt = options.clock.monotonic() + (options.offsetMs ?? 0);
  }

  /** Starts, replaces and stops checks to match the plan. An edited check keeps its verdict until it is probed. */
  update({ checks, address, ports, probes, guard }: Plan): void {
    const before = this.#checks;
    this.#checks = new Map(
      checks.map((check) => {
        const definition = { check, target: { address, ports }, probe: probes?.get(check.name), guard };
        const running = before.get(check.name);
        const unchanged = running !== undefined && isSame(running.definition, definition);
        return [check.name, unchanged ? running : this.#create(definition, running)];
      }),
    );
    this.#saved = [];
    for (const [name, running] of before) if (this.#checks.get(name) !== running) running.pause();
    this.#applyStartupGate();
  }

  /**
   * The workload has been restarted. If its checks allow it time to start, it gets that time again, and their verdicts
   * on the old process end. Otherwise they run at once.
   */
  startAnew(): void {
    const all = [...this.#checks.values()];
    const hasStartup = all.some(({ definition }) => isStartup(definition.check));
    const affected = all.filter(
      ({ definition: { check } }) => (hasStartup || check.initialDelaySeconds > 0) && !outlastsRestart(check),
    );
    this.#startedAt = this.options.clock.monotonic();
    for (const running of affected) {
      const { name, role, setsTag } = running.definition.check;
      // The repair waits for each check that says so, and need not for one that has no say in traffic.
      const verdict = { status: 'pending', message: role === 'advisory' || setsTag ? '' : STARTING_ANEW } as const;
      running.pause();
      this.#checks.set(name, this.#create(running.definition, { verdict, heardAt: this.#startedAt }));
      this.options.onChange(resultOf(name, verdict));
    }
    this.#applyStartupGate();
    for (const running of all) if (!affected.includes(running)) void running.runNow();
  }

  /** The verdicts. A check that has none is left out; `pending` says that an earlier one no longer holds. */
  results(): CheckResult[] {
    return [...this.#checks].flatMap(([name, { verdict }]) => (verdict ? [resultOf(name, verdict)] : []));
  }

  /** Runs one check, or all, and gives what these runs found. They count towards the thresholds like any others. */
  runNow(name = ''): Promise<CheckResult[]> {
    const chosen = name === '' ? [...this.#checks.values()] : [this.#find(name)];
    return Promise.all(
      chosen.map(async (running) => {
        const verdict = (await running.runNow()) ?? { status: 'pending', message: '' };
        return resultOf(running.definition.check.name, verdict);
      }),
    );
  }

  setTtl({ name, status, message }: CheckResult): void {
    const running = this.#find(name);
    if (!(running instanceof TtlCheck)) {
      throw new MusterError('invalid', `the agent runs the check "${name}" itself; only a ttl check can be set`);
    }
    if (!isResult(status)) {
      throw new MusterError('invalid', `${JSON.stringify(status)} is not a result; use passing, warning or failing`);
    }
    running.set({ status, message });
  }

  save(): SavedCheck[] {
    const now = this.options.clock.monotonic();
    return [...this.#checks].map(([name, { verdict, heardAt, finished }]) => ({
      name,
      verdict,
      ageMs: finished ? 0 : Math.round(now - heardAt),
    }));
  }

  /** Ends all runs at once, commands included. The verdicts can still be read and saved. */
  stop(): void {
    for (const running of this.#checks.values()) running.pause();
  }

  #create(definition: Definition, predecessor: CheckState | undefined): RunningCheck {
    const { check } = definition;
    const { clock, onChange } = this.options;
    const saved = this.#saved.find(({ name }) => name === check.name);
    const state = predecessor ?? restoreCheckState(check, saved, clock.monotonic());
    const Kind = check.ttl === undefined ? ProbedCheck : TtlCheck;
    return new Kind(clock, definition, state, this.#startedAt, (verdict) => {
      if (isStartup(check)) this.#applyStartupGate();
      onChange(resultOf(check.name, verdict));
    });
  }

  /** Startup checks run until they pass, and the others only from then on. */
  #applyStartupGate(): void {
    const all = [...this.#checks.values()];
    const started = all.every(({ definition, finished }) => finished || !isStartup(definition.check));
    for (const running of all) {
      if (isStartup(running.definition.check) ? !running.finished : started) running.resume();
      else running.pause();
    }
  }

  #find(name: string): RunningCheck {
    const running = this.#checks.get(name);
    if (running) return running;
    const known = this.#checks.size === 0 ? 'it has none' : `it has ${[...this.#checks.keys()].join(', ')}`;
    throw new MusterError('not-found', `the workload has no check named ${JSON.stringify(name)}; ${known}`);
  }
}
