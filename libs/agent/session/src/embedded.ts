import { Monitor, type Plan } from '@muster/agent/probes';
import type { Claim } from '@muster/contracts';
import { messageOf, MusterError } from '@muster/contracts/core';
import { Bus, checkNatsUrl, DEFAULT_NATS_URL } from '@muster/platform/nats';
import { createLogger, Host, type Context } from '@muster/platform/runtime';
import { withSecret } from './data-dir.ts';
import { Reporter } from './reporter.ts';

const POLL_MS = 10;

interface EmbeddedAgentOptions {
  readonly natsUrl: string | undefined;
  readonly token: string | undefined;
  readonly ca: string | undefined;
  readonly namespace: string;
  readonly dataDir: string | undefined;
  readonly version: string;
}

/** An agent for one workload, inside a process whose log, signals and exit are not ours. */
export class EmbeddedAgent {
  readonly #context: Context;
  readonly #bus: Bus;
  readonly #monitor: Monitor;
  readonly #reporter: Reporter;
  /** The reason in the latest warning that an agent would have logged. */
  #lastWarning: string | undefined;
  #refusal: string | undefined;
  #end: string | undefined;
  #closing: Promise<void> | undefined;

  constructor(
    { natsUrl = DEFAULT_NATS_URL, token, ca, namespace, dataDir, version }: EmbeddedAgentOptions,
    claim: Claim,
    plan: Plan,
  ) {
    const identity = { namespace, name: claim.name };
    const busOptions = withSecret({ url: checkNatsUrl(natsUrl), identity, token, ca }, dataDir);
    const write = (line: string): void => {
      this.#lastWarning = (JSON.parse(line) as { reason?: string }).reason;
    };
    this.#context = {
      ...new Host(createLogger('warn', { write })).context('sdk'),
      exit: (error) => void this.#stop(messageOf(error)),
    };
    const monitor = new Monitor({
      clock: this.#context.clock,
      onChange: (result) => this.#reporter.report(claim.name, result),
    });
    this.#monitor = monitor;
    this.#bus = new Bus(this.#context, busOptions);
    this.#reporter = new Reporter(
      this.#bus,
      { claims: [claim], serviceAccount: '', version, refusesRemoteExec: true },
      {
        assign: ([placement]) => {
          this.#refusal = placement?.assignment.refusal || undefined;
          this.#lastWarning = undefined;
        },
        resultsOf: () => monitor.results(),
        runChecks: (_workload, check) => monitor.runNow(check),
        setTtlCheck: (_workload, result) => monitor.setTtl(result),
        // While it leaves by itself, the bus must stay open for the answer.
        dismissed: () => void (this.#closing ?? this.#stop('it has left the fleet')),
      },
    );
    this.#context.scope.defer(() => monitor.stop());
    monitor.update(plan);
  }

  get problem(): string | undefined {
    if (this.#end !== undefined) return this.#end;
    const detail = this.#lastWarning === undefined ? '' : `: ${this.#lastWarning}`;
    if (!this.#bus.connected) return `not connected to NATS at ${this.#bus.address}${detail}`;
    const { problem } = this.#reporter;
    return this.#refusal ?? (problem && problem + detail);
  }

  async checkNow(): Promise<void> {
    await this.#monitor.runNow();
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#leave());
  }

  /** Leaves nothing running if it fails. */
  async whenRegistered(withinMs: number): Promise<void> {
    const { scope, clock } = this.#context;
    const deadline = clock.monotonic() + withinMs;
    while (this.problem !== undefined) {
      // Closing replaces it.
      const { problem } = this;
      const code = this.#refusal === undefined ? 'unavailable' : 'conflict';
      if (code === 'conflict' || scope.isOver() || clock.monotonic() > deadline) {
        await this.close();
        const { namespace, name } = this.#bus.identity;
        throw new MusterError(code, `cannot register ${namespace}/${name}: ${problem}`);
      }
      await scope.sleep(POLL_MS);
    }
  }

  async #leave(): Promise<void> {
    if (this.#end === undefined) await this.#reporter.leave().catch(() => undefined);
    await this.#stop('it is closed');
  }

  #stop(reason: string): Promise<void> {
    this.#end ??= reason;
    return this.#context.scope.end();
  }
}
