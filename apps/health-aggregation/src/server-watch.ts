import { streams } from '@muster/contracts';
import { areClientsMoving, evaluateServers, type SilentServers } from '@muster/domain/health';
import type { Term } from '@muster/platform/election';

const ASK_MS = 500;
/** With no answer for this long, the server that leads the stream is the silent one. */
const UNANSWERED_MS = 2000;
const NANOS_PER_MS = 1e6;

/** Notices when a server of the NATS cluster goes silent. Its agents are then unheard through no fault of theirs. */
export class ServerWatch {
  #silent: SilentServers = new Map();
  #answeredAt: number;

  constructor(private readonly term: Term) {
    this.#answeredAt = this.#now();
    if (term.bus.isClustered) void this.#watch(term);
  }

  get areClientsMoving(): boolean {
    if (!this.term.bus.isClustered) return false;
    return this.#now() >= this.#answeredAt + UNANSWERED_MS || areClientsMoving(this.#silent, this.#now());
  }

  #now(): number {
    return this.term.bus.scope.clock.monotonic();
  }

  async #watch({ bus, scope: term, log }: Term): Promise<void> {
    const scope = term.child(bus.scope.clock);
    while (!scope.isOver() && bus.connected) {
      const info = await bus.promptly(bus.manager.streams.info(streams.leases.name)).catch(() => undefined);
      if (info?.cluster?.leader) {
        const followers = (info.cluster.replicas ?? []).map(({ name, active }) => ({
          name,
          heardAgoMs: active === 0 ? undefined : active / NANOS_PER_MS,
        }));
        const silent = evaluateServers(followers, this.#silent, (this.#answeredAt = this.#now()));
        for (const server of silent.keys()) {
          if (!this.#silent.has(server)) log.warn({ server }, 'a NATS server is silent; its agents get time to move');
        }
        this.#silent = silent;
      }
      await scope.sleep(ASK_MS);
    }
  }
}
