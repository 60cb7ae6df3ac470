import { setFlagsFromString } from 'node:v8';
import { Monitor, settingsOf, type SavedCheck } from '@muster/agent/probes';
import type { Placement } from '@muster/agent/session';
import type { CheckResult, WorkloadSpec } from '@muster/contracts';
import { MusterError, SECOND } from '@muster/contracts/core';
import type { Clock } from '@muster/platform/runtime';
import type { AgentConfig } from './config/load.ts';
import { planOf } from './plan.ts';
import { bringForward, thisMoment, type SavedResults, type Snapshot } from './results-file.ts';

/** New checks start at this pace, so that they take turns from then on and few connections are open at once. */
const STARTS = { everyMs: 20, count: 20 };
/** From here on V8's compilers, which an agent starts without, are worth their memory. */
const BUSY_RUNS_PER_SECOND = 50;

/** A monitor for each workload that the file names and the control plane has assigned. */
export class Monitors {
  readonly #placements = new Map<string, Placement>();
  readonly #running = new Map<string, Monitor>();

  constructor(
    private readonly clock: Clock,
    private config: AgentConfig,
    /** What an earlier process saved of the workloads that have no monitor yet. */
    private readonly inherited: Snapshot,
    private readonly onChange: (workload: string, result: CheckResult) => void,
  ) {}

  get size(): number {
    return this.#running.size;
  }

  configure(config: AgentConfig): void {
    this.config = config;
    this.#reconcile();
  }

  assign(placements: readonly Placement[]): void {
    for (const placement of placements) {
      const { name, refusal, ignored } = placement.assignment;
      // A refused workload goes on being checked as before, so that its results are at hand when it returns.
      if (ignored) this.#placements.delete(name);
      else if (refusal === '') this.#placements.set(name, placement);
    }
    this.#reconcile();
  }

  resultsOf(workload: string): readonly CheckResult[] {
    return this.#running.get(workload)?.results() ?? [];
  }

  /** As the control plane has assigned it. */
  specOf(workload: string): WorkloadSpec | undefined {
    return this.#placements.get(workload)?.assignment.spec;
  }

  get(workload: string): Monitor {
    const monitor = this.#running.get(workload);
    if (monitor) return monitor;
    const agent = this.config.bus.identity.name;
    throw new MusterError('not-found', `the agent ${agent} runs no checks for ${workload}; its log says why`);
  }

  /** A command that has failed has started nothing, so there is nothing to wait for. */
  afterAction(workload: string, succeeded: boolean): void {
    const monitor = this.#running.get(workload);
    if (succeeded) monitor?.startAnew();
    else void monitor?.runNow();
  }

  save(): SavedResults {
    return new Map(this.config.claims.map(({ name }) => [name, this.#running.get(name)?.save() ?? this.#saved(name)]));
  }

  stop(): void {
    for (const monitor of this.#running.values()) monitor.stop();
  }

  #reconcile(): void {
    const claimed = new Set(this.config.claims.map(({ name }) => name));
    for (const name of this.#placements.keys()) if (!claimed.has(name)) this.#placements.delete(name);
    for (const [name, monitor] of this.#running) {
      if (this.#placements.has(name)) continue;
      monitor.stop();
      this.#running.delete(name);
    }
    let [started, runsPerSecond] = [0, 0];
    for (const claim of this.config.claims) {
      const placement = this.#placements.get(claim.name);
      if (!placement) continue;
      const plan = planOf(claim, placement, this.config);
      const probed = plan.checks.filter(({ ttl }) => ttl === undefined);
      const running = this.#running.get(claim.name);
      (running ?? this.#start(claim.name, (Math.floor(started / STARTS.count) * STARTS.everyMs) % SECOND)).update(plan);
      if (!running) started += probed.length;
      for (const check of probed) runsPerSecond += SECOND / settingsOf(check).periodMs;
    }
    if (runsPerSecond >= BUSY_RUNS_PER_SECOND) setFlagsFromString('--turbofan --sparkplug');
  }

  #start(workload: string, offsetMs: number): Monitor {
    const monitor = new Monitor({
      clock: this.clock,
      offsetMs,
      saved: this.#saved(workload),
      onChange: (result) => this.onChange(workload, result),
    });
    this.inherited.results.delete(workload);
    this.#running.set(workload, monitor);
    return monitor;
  }

  #saved(workload: string): SavedCheck[] {
    return bringForward(this.inherited.results.get(workload) ?? [], this.inherited.savedAt, thisMoment());
  }
}
