import type { HealthCheck } from './check-group.ts';
import { systemClock, type Clock } from './clock.ts';
import { Endpoints } from './endpoints.ts';
import { createLogger, type Logger } from './log.ts';
import { Metrics } from './metrics.ts';
import { Scope } from './scope.ts';

/** What a component is given to run in. */
export interface Context {
  readonly name: string;
  readonly log: Logger;
  readonly metrics: Metrics;
  readonly scope: Scope;
  /** The scope's clock. */
  readonly clock: Clock;
  readonly endpoints: Endpoints;
  /** Only where several services share the process. */
  readonly sharedHost?: Host;
  /** Adds a check whose failure should get the process restarted. */
  readonly liveWhen: (name: string, check: HealthCheck) => void;
  /** Adds a check whose failure should keep traffic away. */
  readonly readyWhen: (name: string, check: HealthCheck) => void;
  /** Stops the whole process cleanly: with exit code 1 and the error's message, if there is one. */
  readonly exit: (error?: unknown) => void;
}

/** What the components of one process share. */
export class Host {
  readonly log: Logger;
  readonly scope: Scope;
  readonly endpoints: Endpoints;
  /** Settles once everything is cleaned up; rejects with the error that `exit` was first given. */
  readonly exited: Promise<void>;
  #exit: (error?: unknown) => void = () => undefined;
  #components = 0;

  /** `log` is a logger, or the level of one on standard error. */
  constructor(log: Logger | string, clock = systemClock) {
    this.log = typeof log === 'string' ? createLogger(log) : log;
    this.scope = new Scope((error) => this.log.error({ err: error }, 'a clean-up failed'), clock);
    this.endpoints = new Endpoints(this.log);
    this.endpoints.readiness.add('shutdown', () => (this.scope.isOver() ? 'the process is stopping' : undefined));
    this.exited = new Promise((resolve) => (this.#exit = resolve)).then(async (error) => {
      await this.scope.end();
      if (error !== undefined) throw error instanceof Error ? error : new Error('failed', { cause: error });
    });
  }

  /** The first component's checks go by their own names; those of any further one get its name in front. */
  context(name: string): Context {
    const { endpoints, scope } = this;
    const prefix = this.#components++ === 0 ? '' : `${name}-`;
    return {
      name,
      log: this.log.child({ component: name }),
      metrics: new Metrics(endpoints.registry, name),
      scope,
      clock: scope.clock,
      endpoints,
      liveWhen: (check, test) => endpoints.liveness.add(prefix + check, test),
      readyWhen: (check, test) => endpoints.readiness.add(prefix + check, test),
      exit: (error) => this.exit(error),
    };
  }

  /** For one of several services. It goes on working until the later ones have stopped, as a router takes a while to. */
  serviceContext(name: string): Context {
    return { ...this.context(name), scope: this.scope.child(), sharedHost: this };
  }

  exit(error?: unknown): void {
    this.#exit(error);
  }
}

/** Runs `start`, and returns when the process has been told to stop and is cleaned up. A second signal exits at once. */
export async function runProcess(logLevel: string, start: (host: Host) => Promise<unknown>): Promise<void> {
  const host = new Host(logLevel);
  host.endpoints.registry.collectProcessMetrics();
  let firstSignalAt: number | undefined;
  const stop = (signal: NodeJS.Signals): void => {
    firstSignalAt ??= systemClock.monotonic();
    // npm passes on the Ctrl-C that the terminal has already sent to the whole group, so one press comes twice.
    if (systemClock.monotonic() - firstSignalAt > 250) process.exit(1);
    if (!host.scope.isOver()) host.log.info({ signal }, 'stopping');
    host.exit();
  };
  process.on('SIGINT', stop).on('SIGTERM', stop);
  start(host).catch((error: unknown) => host.exit(error));
  await host.exited;
}
