import { call, type Bus } from '@muster/bus';
import type { Call } from '@muster/contracts';
import { hasCode, messageOf, SECOND } from '@muster/model';
import { backoff, logFailure, type Lifetime } from '@muster/runtime';

/** Short at first, for a service that died with the request; longer later, for one that is overloaded. */
const timeoutAfter = (failures: number): number => Math.min(2 + failures, 10) * SECOND;

/**
 * Calls until there is an answer, asking `request` anew for each try. It gives up only when the lifetime ends, which
 * gives undefined, or when the session is over, which rejects with `superseded` or `session-ended`.
 */
export async function callUntilAnswered<Request, Reply>(
  bus: Bus,
  lifetime: Lifetime,
  definition: Call<Request, Reply>,
  request: () => Request,
): Promise<Reply | undefined> {
  let lastReason = '';
  for (let failures = 0; (await bus.whenConnected(lifetime.signal)) && !lifetime.isOver(); failures++) {
    try {
      const reply = await call(bus, definition, request(), { timeoutMs: timeoutAfter(failures) });
      return lifetime.isOver() ? undefined : reply;
    } catch (error) {
      if (lifetime.isOver()) break;
      if (hasCode(error, 'superseded') || hasCode(error, 'session-ended')) throw error;
      if (messageOf(error) !== lastReason) {
        logFailure(bus.context.log, error, `a ${definition.method} failed; trying until it is answered`);
      }
      lastReason = messageOf(error);
      await lifetime.sleep(backoff(failures + 1, 50, SECOND));
    }
  }
  return undefined;
}
