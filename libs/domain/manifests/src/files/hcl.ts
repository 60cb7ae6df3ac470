import { isMap, messageOf } from '@muster/contracts/core';
import { isList, type Document } from '../document.ts';
import type { Path } from '../problems.ts';
import { lineOf, outlineOf, refuseDeepNesting } from './hcl-outline.ts';
import { UnreadableFileError } from './text.ts';

/** The library is Go turned into JavaScript, and slow. A service takes a few hundred bytes. */
const LARGEST_HCL_BYTES = 128 * 1024;

/** What comes through a pipe has no name, but no YAML starts with a block or an assignment. */
export function isHcl(text: string, file: string): boolean {
  if (/\.(hcl|ya?ml|json)$/i.test(file)) return /\.hcl$/i.test(file);
  const [start = ''] = /^[ \t]*[^\s#].*/m.exec(text) ?? [];
  return /^\s*(\/[/*]|\w+\s*[={])/.test(start);
}

/** The library gives every block and map as a list, since a key may have several. */
function unwrap(value: unknown): unknown {
  if (isList(value)) return value.length === 1 && isMap(value[0]) ? unwrap(value[0]) : value.map(unwrap);
  return isMap(value) ? Object.fromEntries(Object.entries(value).map(([key, part]) => [key, unwrap(part)])) : value;
}

function valueOf(text: string, toJson: (hcl: string) => string): unknown {
  if (Buffer.byteLength(text) > LARGEST_HCL_BYTES) {
    throw new UnreadableFileError(`is larger than ${LARGEST_HCL_BYTES / 1024} KiB; split it into several files`);
  }
  refuseDeepNesting(text);
  let answer;
  try {
    answer = toJson(text);
  } catch (error) {
    // The library panics on some escapes.
    answer = messageOf(error);
  }
  if (answer.startsWith('{')) return unwrap(JSON.parse(answer));
  const [, line, cause = ''] = /^(?:unable to \w+ JSON: )?(?:At (\d+):\d+: )?(.{0,120})/.exec(answer) ?? [];
  const message = `is not valid HCL (${cause}); check the quotes, commas and brackets up to here`;
  throw new UnreadableFileError(message, line === undefined ? undefined : Number(line));
}

/** Reads HCL 1, as Consul does. `toJson` is js-hcl-parser's `parse`, which is too large for every reader to load. */
export function parseHcl(text: string, file: string, toJson: (hcl: string) => string): Document {
  const value = valueOf(text, toJson);
  const outline = outlineOf(text);
  const textOf = (path: Path): string | undefined => {
    const part = path.reduce(
      (whole, step) => (isMap(whole) || isList(whole) ? (Reflect.get(whole, step) as unknown) : undefined),
      value,
    );
    // A fraction may have been written 1.10, and only its writer knows.
    return typeof part === 'boolean' || Number.isSafeInteger(part) ? String(part) : undefined;
  };
  return { value, placeOf: (path) => ({ file, line: lineOf(outline, path) }), textOf };
}
