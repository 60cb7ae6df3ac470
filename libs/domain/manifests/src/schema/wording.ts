import { isMap } from '@muster/contracts/core';
import type * as z from 'zod';
import { isList } from '../document.ts';
import { either, quote } from '../problems.ts';
import { intendedWord } from './suggest.ts';

type RawIssue<Code = z.core.$ZodIssueCode> = Extract<z.core.$ZodRawIssue, { code: Code }>;

const TYPE_WORDS: Readonly<Record<string, string>> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list, as in [a, b]',
  object: 'a map, as in {key: value}',
  record: 'a map, as in {key: value}',
};

export function describeValue(value: unknown): string {
  if (value === undefined) return 'missing';
  if (value === null || value === '') return 'empty';
  if (isList(value)) return 'a list';
  if (isMap(value)) return 'a map';
  if (typeof value === 'string') return `the text ${quote(value)}`;
  return typeof value === 'number' || typeof value === 'boolean' ? String(value) : typeof value;
}

/** The type that a branch of a union wanted, if the value did not even have that. */
export const typeWantedBy = (branch: readonly z.core.$ZodIssue[]): string | undefined =>
  branch.flatMap((issue) => (issue.code === 'invalid_type' && issue.path.length === 0 ? issue.expected : []))[0];

function wrongType(input: unknown, expected: readonly string[]): string {
  const wanted = either([...new Set(expected.map((type) => TYPE_WORDS[type] ?? type))]);
  const cause = `is ${describeValue(input)}`;
  if (input === undefined) return `${cause}; add it`;
  if (expected.includes('string') && (typeof input === 'number' || typeof input === 'boolean')) {
    return `${cause}, not text; put it in quotes`;
  }
  const isQuotedNumber = expected.includes('number') && typeof input === 'string' && /^\d+(\.\d+)?$/.test(input);
  return `${cause}; write ${wanted}${isQuotedNumber ? ', without quotes' : ''}`;
}

function wrongChoice(input: unknown, values: readonly unknown[]): string {
  const choices = values.map(String);
  const meant = typeof input === 'string' ? intendedWord(input, choices) : undefined;
  return `is ${describeValue(input)}; ${meant === undefined ? `write ${either(choices)}` : `did you mean ${meant}?`}`;
}

function outOfRange(issue: RawIssue<'too_big' | 'too_small'>): string {
  const big = issue.code === 'too_big';
  const bound = String(big ? issue.maximum : issue.minimum);
  const [inclusive, exclusive] = big ? ['at most', 'less than'] : ['at least', 'more than'];
  const limit = `${issue.inclusive === false ? exclusive : inclusive} ${bound}`;
  const { input } = issue;
  if (typeof input !== 'string' && !isList(input)) return `is ${describeValue(input)}; write ${limit}`;
  if (input.length === 0 && bound === '1') return 'is empty; fill it in';
  return `has ${input.length} ${isList(input) ? 'items' : 'characters'}; give ${limit}`;
}

/** Words zod's own findings as `cause; cure`. A message that a schema gives itself comes first. */
export function describeIssue(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'invalid_type':
      return wrongType(issue.input, [issue.expected]);
    case 'invalid_union': {
      const wanted = issue.errors.flatMap((branch) => typeWantedBy(branch) ?? []);
      return wanted.length > 0 ? wrongType(issue.input, wanted) : undefined;
    }
    case 'invalid_value':
      return wrongChoice(issue.input, issue.values);
    case 'too_big':
    case 'too_small':
      return outOfRange(issue);
    case 'invalid_key':
      return issue.issues[0]?.message;
    case 'invalid_format': {
      const wanted = issue.format === 'regex' ? `text that matches ${issue.pattern ?? ''}` : `a valid ${issue.format}`;
      return `is ${describeValue(issue.input)}; write ${wanted}`;
    }
    default:
      return undefined;
  }
}
