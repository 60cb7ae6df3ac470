/**
 * Whether two messages, or parts of messages, hold the same. Unlike node:util's isDeepStrictEqual it takes an
 * undefined field for an absent one, and it is fast enough to run on every health change.
 */
export function isSame<T>(a: T, b: T): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return false;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => isSame(item, b[i]));
  for (const key in a) if (!isSame(a[key], b[key])) return false;
  for (const key in b) if (b[key] !== undefined && !Object.hasOwn(a, key)) return false;
  return true;
}
