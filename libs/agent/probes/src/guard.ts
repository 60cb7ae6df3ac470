import { lookup as lookUp, type LookupAddress } from 'node:dns';
import type { LookupFunction } from 'node:net';
import { promisify } from 'node:util';

/** Says why an IP address must not be connected to, if it must not. */
export type Guard = (ip: string) => string | undefined;

/** Look-ups share a few threads, so a name that hangs takes only one of them. */
const underWay = new Map<string, Promise<LookupAddress[]>>();

export function requireAllowed(guard: Guard | undefined, ip: string): void {
  const refusal = guard?.(ip);
  if (refusal !== undefined) throw new Error(refusal);
}

/** Gives a socket only the addresses that are allowed, so no second look-up can lead elsewhere. */
export const guardedLookup =
  (guard: Guard): LookupFunction =>
  (name, _options, done) => {
    const found = underWay.get(name) ?? promisify(lookUp)(name, { all: true }).finally(() => underWay.delete(name));
    underWay.set(name, found);
    found.then(
      (addresses) => {
        const allowed = addresses.filter(({ address }) => guard(address) === undefined);
        done(allowed.length > 0 ? null : new Error(guard(addresses[0]?.address ?? '')), allowed);
      },
      (error: unknown) => done(error as Error, []),
    );
  };
