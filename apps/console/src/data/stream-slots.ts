/** A browser has six connections to a host for all its windows, and their other requests need some. */
const SLOTS = 3;

/** Runs `work`, and tells it whether this window may keep a connection open meanwhile. */
export async function withStreamSlot(work: (hasSlot: boolean) => Promise<void>): Promise<void> {
  // Only a page from loopback or over TLS has locks.
  const { locks } = (globalThis.navigator as Partial<Navigator> | undefined) ?? {};
  if (!locks) return work(true);
  for (let slot = 0; slot < SLOTS; slot++) {
    const wasFree = await locks.request(`muster-stream-${slot}`, { ifAvailable: true }, async (lock) => {
      if (lock) await work(true);
      return lock !== null;
    });
    if (wasFree) return;
  }
  return work(false);
}
