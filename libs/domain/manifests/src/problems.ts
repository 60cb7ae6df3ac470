import { quote } from '@muster/contracts/core';

export { quote };

/** Where something was written. It is empty for what did not come from a file. */
export interface Place {
  readonly file?: string;
  readonly line?: number;
}

export interface Problem extends Place {
  /** Such as `spec.checks[0].name`. Empty if it is about the whole document. */
  readonly field: string;
  /** The cause and, after a semicolon, the cure. */
  readonly message: string;
}

export type Path = readonly PropertyKey[];

/** A problem before it is known where its document came from. */
export interface Flaw {
  readonly path: Path;
  readonly message: string;
}

/** A file with more than this is not a manifest with mistakes but something else. */
export const MOST_PROBLEMS = 1000;

/** What a terminal would obey or hide: controls, marks that reorder text, and every space but the plain one. */
const UNPRINTABLE = /(?! )[\p{Cc}\p{Cf}\p{Cs}\p{Z}]/gu;

/** `a, b or c` */
export const either = (words: readonly string[]): string =>
  words.length > 1 ? `${words.slice(0, -1).join(', ')} or ${words.at(-1) ?? ''}` : words.join();

function formatStep(step: PropertyKey, index: number): string {
  if (typeof step !== 'string') return `[${String(step)}]`;
  if (!/^[\w-]{1,64}$/.test(step)) return `[${quote(step)}]`;
  return index === 0 ? step : `.${step}`;
}

export const toProblem = ({ path, message }: Flaw, place: Place = {}): Problem => ({
  ...place,
  field: path.map(formatStep).join(''),
  message,
});

/** `file:line: field: cause; cure`, as one line that is safe to print. */
export function formatProblem({ file, line, field, message }: Problem): string {
  const place = [file, line].filter((part) => part !== undefined).join(':');
  return [place, field, message]
    .filter((part) => part !== '')
    .join(': ')
    .replace(UNPRINTABLE, (character) => `\\u{${(character.codePointAt(0) ?? 0).toString(16)}}`);
}
