import type { HttpExpectation } from '@muster/contracts';

export const LONGEST_EXPECTED_BYTES = 2 ** 20;
const LONGEST_VALUE = 100;

/** A key may hold dots itself, as `db.primary` does, so the longest that is there is taken. */
function valueAt(value: unknown, keys: readonly string[]): unknown {
  if (keys.length === 0) return value;
  if (typeof value !== 'object' || value === null) return undefined;
  const count = keys.findLastIndex((_, last) => Object.hasOwn(value, keys.slice(0, last + 1).join('.'))) + 1;
  if (count === 0) return undefined;
  return valueAt((value as Record<string, unknown>)[keys.slice(0, count).join('.')], keys.slice(count));
}

/** What keeps a body from being as expected, if anything does. */
export function findFlaw({ body: part, json }: HttpExpectation, bytes: Buffer): string | undefined {
  const isCut = bytes.length >= LONGEST_EXPECTED_BYTES;
  const text = new TextDecoder().decode(bytes);
  if (!text.includes(part)) return `the ${isCut ? 'first MiB of the ' : ''}body lacks ${JSON.stringify(part)}`;
  if (Object.keys(json).length === 0) return undefined;
  let document: unknown;
  try {
    document = JSON.parse(text);
  } catch {
    return isCut ? 'the body is longer than 1 MiB' : 'the body is not JSON';
  }
  for (const [path, wanted] of Object.entries(json)) {
    const value = valueAt(document, path.split('.'));
    if (value === undefined) return `the body has no ${path}`;
    // A value of any depth could be too much to turn back into text.
    const found =
      typeof value === 'object' && value !== null
        ? Array.isArray(value)
          ? 'a list'
          : 'an object'
        : JSON.stringify(value);
    if (value !== wanted && found !== wanted)
      return `${path} is ${found.slice(0, LONGEST_VALUE)}, not ${JSON.stringify(wanted)}`;
  }
  return undefined;
}
