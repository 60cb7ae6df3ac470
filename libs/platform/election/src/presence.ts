import { presenceSubject } from '@muster/contracts';
import { isDnsLabel, SECOND } from '@muster/contracts/core';
import { subscribe, type Bus } from '@muster/platform/nats';
import type { Scope } from '@muster/platform/runtime';
import { errors } from '@nats-io/transport-node';

/**
 * Tells when a replica's connection to NATS has closed, as it does when its process dies. Each replica subscribes to a
 * subject of its own and never answers; NATS itself answers a request that nobody has subscribed to.
 */
export class Presence {
  /** One that leads again after it seemed gone is only out of this replica's reach, and the two would take turns. */
  #leftBefore: string | undefined;

  constructor(
    private readonly bus: Bus,
    private readonly election: string,
  ) {}

  show(scope: Scope, holder: string): void {
    subscribe(this.bus, scope, presenceSubject(this.election, holder), () => undefined);
  }

  async hasLeft(holder: string): Promise<boolean> {
    if (holder === this.#leftBefore || !isDnsLabel(holder) || !this.bus.connected) return false;
    const answer = await this.bus.requests
      .send(presenceSubject(this.election, holder), undefined, SECOND)
      .catch((error: unknown) => error);
    if (!(answer instanceof errors.NoRespondersError)) return false;
    this.#leftBefore = holder;
    return true;
  }
}
