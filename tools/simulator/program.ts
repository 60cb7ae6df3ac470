import { messageOf } from '@muster/contracts/core';
import { createLogger, Host, type Context } from '@muster/platform/runtime';
import { sumOfMetric } from '../metrics.ts';
import type { Machine } from './os/network.ts';
import { Process } from './os/process.ts';
import type { Stage } from './stage.ts';

/** What runs on one machine: a service's replica, an agent, an output or NATS. */
export class Program {
  readonly machine: Machine;
  #running: Readonly<{ process: Process; host?: Host }> | undefined;

  /** `component` is what it calls itself. */
  constructor(
    private readonly stage: Stage,
    readonly name: string,
    readonly component: string,
    private readonly main: (context: Context, process: Process) => unknown,
  ) {
    this.machine = stage.network.addMachine();
  }

  get process(): Process | undefined {
    return this.#running?.process;
  }

  /** Does nothing if it runs. */
  start(): void {
    if (this.#running) return;
    const { network, log, abort } = this.stage;
    network.switchOn(this.machine);
    const process = new Process(network.scheduler, this.machine);
    this.#running = { process };
    process.post(() => {
      const host = new Host(createLogger(log ? 'debug' : 'error', { write: (line) => this.#takeLog(line) }));
      this.#running = { process, host };
      host.exited.then(
        () => this.kill(),
        (error: unknown) => abort(new Error(`${this.name} has failed: ${messageOf(error)}`, { cause: error })),
      );
      void this.main(host.context(this.component), process);
    });
  }

  /** As by SIGTERM. */
  stop(): void {
    this.process?.post(() => this.#running?.host?.exit());
  }

  kill(): void {
    this.process?.kill(!this.machine.isOn);
    this.#running = undefined;
  }

  /** Nobody hears that its connections have ended until it is started again. */
  powerOff(): void {
    this.machine.isOn = false;
    this.kill();
  }

  async isLeader(): Promise<boolean> {
    return sumOfMetric((await this.#running?.host?.endpoints.registry.render()) ?? '', 'leader') === 1;
  }

  /** Muster logs an expected failure as a warning, so an error is a bug. */
  #takeLog(line: string): void {
    this.stage.log?.(this.name, line.trim());
    if (line.startsWith('{"level":"error"')) this.stage.abort(new Error(`${this.name} has logged ${line.trim()}`));
  }
}
