import type { Term } from '@muster/platform/election';

const ECHO_MS = 100;
/** The most that one gap between echoes counts for. */
const LONGEST_STEP_MS = 400;

/**
 * Milliseconds during which this service could have heard an agent. It runs only while round trips through the bus
 * keep coming back, so it all but stands still while the process is stalled or behind, or NATS is frozen or cut off.
 */
export class ListeningClock {
  #heard = 0;
  #echoAt: number;

  constructor(private readonly term: Term) {
    this.#echoAt = term.clock.monotonic();
  }

  /** Until then it counts as stalled. */
  start(): void {
    void this.#listen(this.term);
  }

  readonly now = (): number => this.#heard + Math.min(this.term.clock.monotonic() - this.#echoAt, LONGEST_STEP_MS);

  async #listen({ bus, scope }: Term): Promise<void> {
    while (!scope.isOver() && bus.connected) {
      // It fails only with the connection, and then the term ends.
      await bus.connection.flush().catch(() => undefined);
      this.#heard = this.now();
      this.#echoAt = this.term.clock.monotonic();
      await scope.sleep(ECHO_MS);
    }
  }
}
