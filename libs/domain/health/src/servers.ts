import { SECOND } from '@muster/contracts/core';

/** A stream's leader hears from each follower every second. */
const SILENT_AFTER_MS = 2.5 * SECOND;
/** A client finds out in 6 s. With credentials its next login may wait for the auth service to move, and an election. */
const MOVING_MS = 30 * SECOND;

export interface Follower {
  readonly name: string;
  /** How long ago the stream's leader heard from it; undefined if that leader never has. */
  readonly heardAgoMs: number | undefined;
}

/** By the name of each NATS server that is silent: since when. */
export type SilentServers = ReadonlyMap<string, number>;

export function evaluateServers(followers: readonly Follower[], before: SilentServers, now: number): SilentServers {
  const silent = followers.filter(({ heardAgoMs = Infinity }) => heardAgoMs >= SILENT_AFTER_MS);
  return new Map(silent.map(({ name, heardAgoMs = 0 }) => [name, before.get(name) ?? now - heardAgoMs]));
}

/** Whether agents may still be on their way from a silent server to another. */
export const areClientsMoving = (silent: SilentServers, now: number): boolean =>
  [...silent.values()].some((since) => now < since + MOVING_MS);
