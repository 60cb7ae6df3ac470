import type { Call } from '@muster/contracts';
import { backoff, hasCode, messageOf, MINUTE, SECOND, type ErrorCode } from '@muster/contracts/core';
import { call, type Bus } from '@muster/platform/nats';
import { logFailure, type Scope } from '@muster/platform/runtime';

/** Short at first, for a service that died with the request; longer later, for one that is overloaded. */
const timeoutAfter = (timeouts: number): number => Math.min(2 + timeouts, 10) * SECOND;

/** When each reason of the past minute was logged. */
const logged = new WeakMap<Bus, Map<string, number>>();

/** An agent that is over a limit, or whose services are down, fails many times a second, in hellos and reports alike. */
function isWorthLogging(bus: Bus, reason: string): boolean {
  const now = bus.context.clock.monotonic();
  const recent = new Map([...(logged.get(bus) ?? [])].filter(([, at]) => now < at + MINUTE));
  if (recent.has(reason)) return false;
  logged.set(bus, recent.set(reason, now));
  return true;
}

/**
 * Calls until there is an answer, asking `request` anew for each try. It gives up only when the scope ends, which
 * gives undefined, or when no try can help, which rejects with one of the `final` codes.
 */
export async function callUntilAnswered<Request, Reply>(
  bus: Bus,
  scope: Scope,
  definition: Call<Request, Reply>,
  request: () => Request,
  final: readonly ErrorCode[],
): Promise<Reply | undefined> {
  let timeouts = 0;
  for (let failures = 0; (await bus.whenConnected(scope.signal)) && !scope.isOver(); failures++) {
    const [timeoutMs, sentAt] = [timeoutAfter(timeouts), bus.scope.clock.monotonic()];
    try {
      const reply = await call(bus, definition, request(), { timeoutMs });
      return scope.isOver() ? undefined : reply;
    } catch (error) {
      if (scope.isOver()) break;
      if (final.some((code) => hasCode(error, code))) throw error;
      if (bus.scope.clock.monotonic() - sentAt > timeoutMs / 2) timeouts++;
      if (isWorthLogging(bus, messageOf(error))) {
        logFailure(bus.context.log, error, `a ${definition.method} failed; trying until it is answered`);
      }
      await scope.sleep(backoff(failures + 1, 50, SECOND));
    }
  }
  return undefined;
}
