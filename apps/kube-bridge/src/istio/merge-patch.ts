import { isMap, isSame } from '@muster/contracts/core';

/** The JSON merge patch that turns one object into another. */
export function mergePatch(from: object, to: object): Record<string, unknown> {
  const [before, after] = [
    new Map<string, unknown>(Object.entries(from)),
    new Map<string, unknown>(Object.entries(to)),
  ];
  const changes = [...new Set([...before.keys(), ...after.keys()])].flatMap((key): [string, unknown][] => {
    const [old, next] = [before.get(key), after.get(key)];
    if (isSame(old, next)) return [];
    return [[key, isMap(old) && isMap(next) ? mergePatch(old, next) : (next ?? null)]];
  });
  return Object.fromEntries(changes);
}
