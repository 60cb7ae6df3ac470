import { apiCalls } from '@muster/contracts';
import { SECOND } from '@muster/contracts/core';
import type { Output } from '@muster/domain/health';
import { handle, type Bus } from '@muster/platform/nats';
import { PROGRESS_EVERY_MS } from '@muster/views/traffic';

/** One that has lost the bus goes on serving, so a silent one is waited for. One that has crashed says no goodbye. */
const FORGET_MS = 30 * SECOND;

/** The replicas of the router, DNS, consul-api and xds, and how far each has got. */
export class OutputView {
  readonly #outputs = new Map<string, Output & { heardAt: number }>();
  #listeningSince = Infinity;

  constructor(private readonly bus: Bus) {
    const { scope, clock } = bus.context;
    bus.changes.on(scope, (connected) => (this.#listeningSince = connected ? clock.monotonic() : Infinity));
    handle(bus, scope, apiCalls.outputProgress, (progress, { name: service }) => {
      const key = `${service} ${progress.replica}`;
      if (progress.hasStopped) this.#outputs.delete(key);
      else this.#outputs.set(key, { ...progress, service, heardAt: clock.monotonic() });
      return {};
    });
    scope.every(SECOND, () => {
      for (const [key, { heardAt }] of this.#outputs)
        if (clock.monotonic() - heardAt > FORGET_MS) this.#outputs.delete(key);
    });
  }

  /** Undefined until each has had time to speak. */
  all(): Output[] | undefined {
    const isComplete = this.bus.context.clock.monotonic() - this.#listeningSince > 2 * PROGRESS_EVERY_MS;
    return isComplete ? [...this.#outputs.values()] : undefined;
  }
}
