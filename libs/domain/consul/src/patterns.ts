import { messageOf, quote } from '@muster/contracts/core';
import { RE2JS } from 're2js';
import { badFilter } from './expression.ts';

const LARGEST = 20_000;
const MOST_REPEATS = 1000;
/** To ignore case, RE2 visits each character of a range, which can take as long as this many steps. */
const WIDE_RANGE = 2000;
const WIDE_RANGES = /-(?:\\x\{|[^\0-\u07ff])/g;
const REPEAT_OR_OTHER = /(\)|\\E)?\{(\d{1,4})(?:,(\d{0,4}))?\}|[^]/g;

/**
 * Its length with each counted repeat written out, or more. It needs no parser, since it takes a repeated group for all
 * that comes before it.
 */
export function sizeOf(pattern: string): number {
  let size = 0;
  for (const [text, endOfGroup, least = 1, most = 1] of pattern.matchAll(REPEAT_OR_OTHER)) {
    const times = Math.max(1, Number(least), Number(most));
    size = (endOfGroup ? size * times : size + times - 1) + text.length;
  }
  return Math.min(size, pattern.length * MOST_REPEATS) + (pattern.match(WIDE_RANGES)?.length ?? 0) * WIDE_RANGE;
}

/** The regular expressions of one filter. They share a limit, since a few kilobytes can take a second to compile. */
export class Patterns {
  #size = 0;

  compile(text: string): RE2JS {
    this.#size += sizeOf(text);
    if (this.#size > LARGEST) {
      const cure = 'use * or + for counts such as {1000}, and \\p{NAME} for wide ranges';
      throw badFilter(`with ${quote(text)}, its regular expressions come to more than ${LARGEST} steps; ${cure}`);
    }
    try {
      // As in Go, a match takes time in proportion to the text, whatever the pattern.
      return RE2JS.compile(text);
    } catch (error) {
      throw badFilter(`${quote(text)} is not a regular expression: ${messageOf(error)}`);
    }
  }
}
