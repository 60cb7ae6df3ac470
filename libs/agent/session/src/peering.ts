import type { PeerView } from '@muster/domain/peers';
import type { Emitter } from '@muster/platform/runtime';

/** The side that watches other hosts. */
export interface Peering {
  /** Where it takes pings, once the bus is connected. Empty if nowhere. */
  readonly address: Promise<string>;
  readonly view: PeerView;
  /** Fires when the view has changed. */
  readonly changes: Emitter;
  assign(peers: readonly string[], checksum: number): void;
}
