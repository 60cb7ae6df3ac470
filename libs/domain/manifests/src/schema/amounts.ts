import * as z from 'zod';
import { quote } from '../problems.ts';
import { checkedText } from './building.ts';

export const UNLIMITED = 'unlimited';
const LARGEST_AMOUNT = 2 ** 31 - 1;

/** The contracts hold an amount as text, in one spelling. */
const numberOrText = (evaluate: (text: string) => string | undefined): z.ZodType<string, string | number> =>
  z
    .union([z.number(), z.string()])
    .transform((given) => String(given).replace(/^0+(?=\d)/, ''))
    .pipe(checkedText(evaluate));

function evaluateAmount(text: string, cure: string): string | undefined {
  const [, digits, percent] = /^(\d+)(%)?$/.exec(text) ?? [];
  if (digits === undefined) return `${quote(text)} is not a whole number or percentage; ${cure}`;
  if (percent) return Number(digits) > 100 ? `${quote(text)} is more than all; write at most 100%` : undefined;
  return Number(digits) > LARGEST_AMOUNT ? `${quote(text)} is too large; write at most ${LARGEST_AMOUNT}` : undefined;
}

/** A whole number, or a percentage of the targets. */
export const amount = numberOrText((text) => evaluateAmount(text, 'write one like 2 or 40%'));

const ZERO_LIMIT = `is 0, which allows no repair; to stop repairs set paused, and for no limit write "${UNLIMITED}"`;

export const inFlightLimit = numberOrText((text) => {
  if (text === '0' || text === '0%') return ZERO_LIMIT;
  return text === UNLIMITED ? undefined : evaluateAmount(text, `write one like 2 or 10%, or "${UNLIMITED}"`);
});

export const attemptLimit = numberOrText((text) => {
  if (text === '0') return ZERO_LIMIT;
  const cure = `write one like 3, or "${UNLIMITED}"`;
  if (text === UNLIMITED) return undefined;
  return /^\d+$/.test(text) ? evaluateAmount(text, cure) : `${quote(text)} is not a whole number; ${cure}`;
});

export function endsOf(range: string): { least: number; most: number } | undefined {
  const [, least, most] = /^\[(\d+)-(\d+)\]$/.exec(range) ?? [];
  return least === undefined ? undefined : { least: Number(least), most: Number(most) };
}

const RANGE_CURE = 'write one like "[1-3]", in quotes';

/** Its ends may come in either order. Without quotes YAML reads it as a list. */
export const range = z
  .string({ error: ({ input }) => (Array.isArray(input) ? `is a list; ${RANGE_CURE}` : undefined) })
  .max(32)
  .refine(endsOf, { error: ({ input }) => `${quote(String(input))} is not a range; ${RANGE_CURE}` });
