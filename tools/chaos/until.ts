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

/** For what is Muster's to bring about: if it never comes, the checker says which promise that breaks. */
export async function waitAtMost(
  ms: number,
  { scope }: Readonly<{ scope: Scope }>,
  condition: () => boolean | Promise<boolean>,
): Promise<void> {
  const deadline = Date.now() + ms;
  while (!(await condition()) && Date.now() < deadline && !scope.isOver()) await scope.sleep(100);
}
