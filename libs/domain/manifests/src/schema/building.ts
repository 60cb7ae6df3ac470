import { isMap } from '@muster/contracts/core';
import * as z from 'zod';
import { isList } from '../document.ts';
import { quote, type Path } from '../problems.ts';

/** Adds a problem without stopping the other checks, so that a file's problems are all found at once. */
export function report(payload: z.core.ParsePayload, path: Path, message: string): void {
  payload.issues.push({ code: 'custom', input: payload.value, path: [...path], message, continue: true });
}

/** Text of which `evaluate` says what is wrong, if anything. */
export const checkedText = (evaluate: (text: string) => string | undefined): z.ZodString =>
  z.string().check((payload) => {
    const message = evaluate(payload.value);
    if (message !== undefined) report(payload, [], message);
  });

/** Text that is `what` if it passes `test`. */
export const textLike = (what: string, test: (text: string) => boolean, cure: string): z.ZodString =>
  checkedText((text) => (test(text) ? undefined : `${quote(text)} is not ${what}; ${cure}`));

/** Free text that is safe in a table or a header. */
export const line = (longest: number): z.ZodString =>
  checkedText((text) =>
    /\p{Cc}/u.test(text) ? 'holds a line break or another control character; remove it' : undefined,
  ).max(longest);

/** Takes empty text for an absent field, as the contracts do. `schema` must be optional or have a default. */
export const orBlank = <T extends z.ZodType>(schema: T): z.ZodPreprocess<T> =>
  z.preprocess((value) => (value === '' ? undefined : value), schema);

const tooMany = (count: number, most: number): string => `has ${count} entries; give at most ${most}`;

/** The length is checked first, so that a huge list costs nothing and gives one problem. */
export const listOf = <T>(item: z.ZodType<T>, most: number): z.ZodType<T[]> =>
  z.preprocess((value, context) => {
    if (isList(value) && value.length > most) context.addIssue(tooMany(value.length, most));
    return value;
  }, z.array(item).max(most));

/** An entry with no value holds empty text, as in Kubernetes. */
export const mapOf = <T>(key: z.ZodString, entry: z.ZodType<T>, most: number): z.ZodType<Record<string, T>> =>
  z.preprocess(
    (value, context) => {
      if (!isMap(value)) return value;
      const entries = Object.values(value);
      if (entries.length > most) context.addIssue(tooMany(entries.length, most));
      // zod would drop this key without a word.
      if (Object.hasOwn(value, '__proto__')) context.addIssue('has the key "__proto__", which is not valid; remove it');
      if (!entries.includes(null)) return value;
      return Object.fromEntries(Object.entries(value).map(([name, given]) => [name, given ?? '']));
    },
    z.record(key, entry).meta({ maxProperties: most }),
  );
