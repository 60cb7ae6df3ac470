/** The wait before a retry: it doubles with each failure in a row, and is spread so that a fleet does not retry in step. */
export function backoff(failures: number, firstMs: number, longestMs: number, random = Math.random()): number {
  const ceiling = Math.min(longestMs, firstMs * 2 ** (failures - 1));
  return ceiling * (0.5 + random / 2);
}
