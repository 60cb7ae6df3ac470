import { backoff, SECOND } from '@muster/contracts/core';
import type { KeyPair } from '@muster/platform/http';
import { Emitter, logFailure, type Context, type Counter } from '@muster/platform/runtime';
import { followCertificates } from '../certificates.ts';
import type { Routes } from '../routes.ts';
import { HaproxyProcess, type HaproxySettings, type Session } from './process.ts';

/** All that calls for a reload within this time of the last one shares the next. */
const RELOAD_GAP_MS = 250;
const PROBE_TIMEOUT_MS = 2 * SECOND;
/** Silent for so long, a process is taken for hung. */
const HUNG_AFTER_MS = 10 * SECOND;

/** Keeps one HAProxy serving the routes: it reloads by starting the next before it drains the last. */
export class HaproxySupervisor {
  /** A HAProxy has had the first full state. That stays true. */
  hasLoaded = false;
  readonly #changes = new Emitter();
  readonly #reloads: Counter;
  readonly #restarts: Counter;
  /** Those that have been replaced, and still have connections. */
  readonly #former = new Set<HaproxyProcess>();
  #current: HaproxyProcess | undefined;
  /** Resolves when all those before the current one have ended. */
  #drained: Promise<unknown> | undefined;
  #supervising: Promise<void> | undefined;
  #keyPairs: readonly KeyPair[] = [];
  #started = 0;
  #isDue = false;
  #isDraining = false;
  #isStateKnown = false;

  constructor(
    private readonly context: Context,
    private readonly routes: Routes,
    private readonly settings: HaproxySettings,
  ) {
    const { metrics, scope } = context;
    this.#reloads = metrics.counter('router_reloads_total', 'Times that a running HAProxy was replaced');
    this.#restarts = metrics.counter('router_restarts_total', 'Times that HAProxy was started after a crash');
    routes.growth.on(scope, () => {
      if (this.#isStateKnown) this.#askForReload();
    });
    if (settings.certificates === undefined) return;
    this.#keyPairs = followCertificates(context, settings.certificates, (renewed) => {
      this.#keyPairs = renewed;
      this.#askForReload();
    });
  }

  /** Rejects if the first HAProxy does not start. Any later failure is tried again. */
  async start(): Promise<void> {
    await this.#replace();
    this.#supervising = this.#supervise();
  }

  /** The routes now hold the first full state. */
  load(): void {
    this.#isStateKnown = true;
    this.#askForReload();
  }

  /** Undefined if HAProxy answers on its admin socket. One that is being started gets a moment. */
  async whyDead(): Promise<string | undefined> {
    await this.#changes.until(() => this.#isDraining || !!this.#running, this.context.clock.timeout(PROBE_TIMEOUT_MS));
    const asked = this.#running;
    const reason = asked ? await asked.whySilent(PROBE_TIMEOUT_MS) : 'haproxy is not running';
    // One that drains has closed its admin socket, as it should.
    return this.#isDraining || (asked !== this.#running && this.#running) ? undefined : reason;
  }

  /** It sends traffic by the routes as they are now. */
  get isCurrent(): boolean {
    return this.hasLoaded && this.#running?.isCurrent === true;
  }

  /** By BACKEND/SERVER, in all of its processes. */
  async sessions(): Promise<Map<string, Session[]>> {
    const processes = [...this.#former, ...(this.#running ? [this.#running] : [])];
    const byPath = new Map<string, Session[]>();
    for (const session of (await Promise.all(processes.map((each) => each.sessions()))).flat()) {
      if (!byPath.get(session.path)?.push(session)) byPath.set(session.path, [session]);
    }
    return byPath;
  }

  /** Closes the ports, and returns when the last connection has ended. */
  async drain(): Promise<void> {
    this.#isDraining = true;
    this.#changes.emit();
    await this.#supervising;
    await Promise.all([this.#current?.drain(), this.#drained]);
  }

  get #running(): HaproxyProcess | undefined {
    return this.#current?.scope.isOver() ? undefined : this.#current;
  }

  #askForReload(): void {
    this.#isDue = true;
    this.#changes.emit();
  }

  async #supervise(): Promise<void> {
    const { scope, clock, log } = this.context;
    const isWanted = (): boolean => this.#isDue || this.#isDraining;
    let failures = 0;
    while ((await this.#changes.until(isWanted, scope.signal)) && !this.#isDraining && !scope.isOver()) {
      try {
        await this.#replace();
        failures = 0;
      } catch (error) {
        if (failures++ === 0) logFailure(log, error, 'cannot start HAProxy; trying again');
        this.#isDue = true;
      }
      const pause = clock.timeout(failures === 0 ? RELOAD_GAP_MS : Math.ceil(backoff(failures, 100, 5 * SECOND)));
      await this.#changes.until(() => this.#isDraining, pause);
    }
  }

  async #replace(): Promise<void> {
    const { log } = this.context;
    // One that is hung would keep the ports and never hand them over.
    if ((await this.#running?.whySilent(HUNG_AFTER_MS)) !== undefined) await this.#current?.scope.end();
    const [predecessor, isStateKnown] = [this.#running, this.#isStateKnown];
    this.#isDue = false;
    const worker: HaproxyProcess = new HaproxyProcess(this.context, this.routes, {
      ...this.settings,
      keyPairs: this.#keyPairs,
      isOpen: isStateKnown || !this.settings.bindPortsAfterSync,
      number: ++this.#started,
      onFailure: (reason) => {
        if (worker !== this.#current) return;
        log.warn({ reason }, 'replacing HAProxy');
        this.#askForReload();
      },
    });
    try {
      await worker.start(predecessor);
    } catch (error) {
      await worker.scope.end();
      throw error;
    }
    if (this.#current) (predecessor ? this.#reloads : this.#restarts).inc();
    this.#current = worker;
    this.hasLoaded ||= isStateKnown;
    // It may have ended before its failure counted.
    this.#isDue ||= worker.scope.isOver();
    if (predecessor) this.#former.add(predecessor);
    predecessor?.scope.defer(() => this.#former.delete(predecessor));
    this.#drained = Promise.all([this.#drained, predecessor?.drain()]).then(() => undefined);
    this.#changes.emit();
  }
}
