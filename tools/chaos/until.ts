import { hasCode, messageOf, MINUTE } from '@muster/contracts/core';
import type { Scope } from '@muster/platform/runtime';

/** Tries until the attempt neither fails nor gives false. */
export async function until<T>(
  what: string,
  { scope }: Readonly<{ scope: Scope }>,
  attempt: () => Promise<T>,
): Promise<T> {
  let cause = '';
  for (const deadline = Date.now() + 2 * MINUTE; Date.now() < deadline && !scope.isOver(); await scope.sleep(100)) {
    try {
      const result = await attempt();
      if (result !== false) return result;
    } catch (error) {
      cause = `: ${messageOf(error)}`;
    }
  }
  throw new Error(`gave up waiting for ${what}${cause}`);
}

/** For what is Muster's to bring about: if it never comes, the checker says which promise that breaks. */
export async function waitAtMost(
  ms: number,
  { scope }: Readonly<{ scope: Scope }>,
  condition: () => boolean | Promise<boolean>,
): Promise<void> {
  const deadline = Date.now() + ms;
  while (!(await condition()) && Date.now() < deadline && !scope.isOver()) await scope.sleep(100);
}

/** Starts a client's task again whenever it ends, meets an outage, or misses what was lost with the store. */
export function keepRunning(
  { scope, abort }: Readonly<{ scope: Scope; abort: (error: unknown) => void }>,
  task: () => Promise<unknown>,
): void {
  const run = async (): Promise<void> => {
    for (; !scope.isOver(); await scope.sleep(200)) {
      await task().catch((error: unknown) => {
        if (!hasCode(error, 'unavailable') && !hasCode(error, 'not-found')) throw error;
      });
    }
  };
  run().catch(abort);
}
