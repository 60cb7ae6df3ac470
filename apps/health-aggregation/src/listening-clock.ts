import type { Term } from '@muster/platform/election';
import { ServerWatch } from './server-watch.ts';

const ECHO_MS = 100;
/** The most that one gap between echoes counts for. */
const LONGEST_STEP_MS = 400;
/** Not 0, or a server that keeps failing and returning would hide dead hosts for ever. */
const PACE_WHILE_MOVING = 0.1;

/**
 * Milliseconds during which this service could have heard an agent. It runs only while round trips through the bus
 * keep coming back, so it all but stands still while the process is stalled or behind, or NATS is frozen or cut off.
 * It crawls while agents move away from a NATS server that has gone silent.
 */
export class ListeningClock {
  #heard = 0;
  #echoAt: number;
  #pace = 1;

  constructor(private readonly term: Term) {
    this.#echoAt = term.clock.monotonic();
  }

  /** Until then it counts as stalled. */
  start(): void {
    void this.#listen(this.term);
  }

  readonly now = (): number =>
    this.#heard + this.#pace * Math.min(this.term.clock.monotonic() - this.#echoAt, LONGEST_STEP_MS);

  async #listen({ bus, scope }: Term): Promise<void> {
    const servers = new ServerWatch(this.term);
    while (!scope.isOver() && bus.connected) {
      // It fails only with the connection, and then the term ends.
      await bus.connection.flush().catch(() => undefined);
      this.#heard = this.now();
      this.#echoAt = this.term.clock.monotonic();
      this.#pace = servers.areClientsMoving ? PACE_WHILE_MOVING : 1;
      await scope.sleep(ECHO_MS);
    }
  }
}
