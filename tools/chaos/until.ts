import { messageOf, MINUTE } from '@muster/contracts/core';
import type { Scope } from '@muster/platform/runtime';

/** Tries until the attempt neither fails nor gives false. */
export async function until(
  what: string,
  { scope }: Readonly<{ scope: Scope }>,
  attempt: () => Promise<unknown>,
): Promise<void> {
  let cause = '';
  for (const deadline = Date.now() + 2 * MINUTE; Date.now() < deadline && !scope.isOver(); await scope.sleep(100)) {
    try {
      if ((await attempt()) !== false) return;
    } catch (error) {
      cause = `: ${messageOf(error)}`;
    }
  }
  throw new Error(`gave up waiting for ${what}${cause}`);
}
