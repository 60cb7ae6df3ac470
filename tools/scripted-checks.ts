import { Reporter } from '@muster/agent/session';
import { Check, type CheckResult, type Claim } from '@muster/contracts';
import type { Bus } from '@muster/platform/nats';

/** The one check of a workload whose results are scripted. */
export const SCRIPTED_CHECK = Check.create({
  ...{ name: 'ready', role: 'readiness', dialect: 'kubelet', ttl: '24h' },
  ...{ periodSeconds: 10, timeoutSeconds: 1, successThreshold: 1, failureThreshold: 1 },
});

export const scriptedResult = (isFailing: boolean): CheckResult =>
  isFailing
    ? { name: SCRIPTED_CHECK.name, status: 'failing', message: 'HTTP 503' }
    : { name: SCRIPTED_CHECK.name, status: 'passing', message: 'HTTP 200' };

/** Agents that speak the real protocol, with results that the caller sets. */
export class ScriptedChecks {
  /** By workload. */
  readonly #reporters = new Map<string, Reporter>();
  readonly #failing = new Set<string>();

  get workloads(): string[] {
    return [...this.#reporters.keys()];
  }

  /** Starts an agent whose checks all pass. */
  addAgent(bus: Bus, claims: readonly Claim[], onWelcome: () => void = () => undefined): void {
    const reporter = new Reporter(
      bus,
      { claims, serviceAccount: '', refusesRemoteExec: true, version: 'scripted' },
      {
        assign: onWelcome,
        resultsOf: (workload) => [this.#resultOf(workload)],
        runChecks: () => Promise.resolve([]),
        setTtlCheck: () => undefined,
        dismissed: () => undefined,
      },
    );
    for (const { name } of claims) this.#reporters.set(name, reporter);
  }

  /** The state that the workload should have, if its check is for readiness. */
  stateOf(workload: string): 'unready' | 'healthy' {
    return this.#failing.has(workload) ? 'unready' : 'healthy';
  }

  /** Turns a workload's check from passing to failing or back, and returns whether it now fails. */
  flip(workload: string): boolean {
    if (!this.#failing.delete(workload)) this.#failing.add(workload);
    this.#reporters.get(workload)?.report(workload, this.#resultOf(workload));
    return this.#failing.has(workload);
  }

  #resultOf(workload: string): CheckResult {
    return scriptedResult(this.#failing.has(workload));
  }
}
