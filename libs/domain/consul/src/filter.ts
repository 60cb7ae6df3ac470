import { isMap } from '@muster/contracts/core';
import { badFilter, parseExpression, type Expression, type Match } from './expression.ts';
import { Patterns } from './patterns.ts';

type Leaf = 'text' | 'number' | 'boolean' | 'texts';

/** What selectors may name. A list holds the shape of its items, and `*` stands for any key of a map. */
export type Shape = Leaf | readonly [Shape] | { readonly [field: string]: Shape };

export type Filter = (value: unknown) => boolean;

const isList = (shape: Shape): shape is readonly [Shape] => Array.isArray(shape);
const sizeOf = (value: unknown): number => (typeof value === 'object' && value ? Object.keys(value).length : 0);
const textOf = (value: unknown): string => (typeof value === 'string' ? value : '');

/** Undefined if the operator does not go with the shape. */
function testOf({ operator, value }: Match, shape: Shape, patterns: Patterns): Filter | undefined {
  const isKeyed = typeof shape === 'object' && '*' in shape;
  if (operator === 'is empty' && (isKeyed || isList(shape) || shape === 'texts')) return (given) => sizeOf(given) === 0;
  if (operator === 'contains' && isKeyed) return (given) => isMap(given) && Object.hasOwn(given, value);
  if (operator === 'contains' && shape === 'texts') return (given) => Array.isArray(given) && given.includes(value);
  if (operator === '==' && shape === 'number' && /^-?\d+$/.test(value))
    return (given) => (given ?? 0) === Number(value);
  if (operator === '==' && shape === 'boolean' && /^(true|false)$/i.test(value))
    return (given) => String(given === true) === value.toLowerCase();
  if (shape !== 'text') return undefined;
  if (operator === '==') return (given) => textOf(given) === value;
  if (operator === 'contains') return (given) => textOf(given).includes(value);
  if (operator === 'is empty') return (given) => textOf(given) === '';
  const pattern = patterns.compile(value);
  return (given) => pattern.matcher(textOf(given)).find();
}

function compileMatch(match: Match, shape: Shape, patterns: Patterns, depth = 0): Filter {
  const { selector, operator, isNegated, value } = match;
  const [field, place] = [selector[depth], JSON.stringify(selector.join('.'))];
  if (field === undefined) {
    const test = testOf(match, shape, patterns);
    if (test) return (given) => test(given) !== isNegated;
    throw badFilter(`${place} does not go with ${operator}${value && ` ${JSON.stringify(value)}`}; check its type`);
  }
  if (typeof shape === 'string') throw badFilter(`${place} is not a selector; end it before ${JSON.stringify(field)}`);
  if (isList(shape)) {
    const matches = compileMatch(match, shape[0], patterns, depth);
    return (given) => Array.isArray(given) && given.some(matches);
  }
  const inner = Object.hasOwn(shape, field) ? shape[field] : shape['*'];
  if (!inner) throw badFilter(`${place} is not a selector; in place of ${field}, use ${Object.keys(shape).join(', ')}`);
  const matches = compileMatch(match, inner, patterns, depth + 1);
  const ifNoKey = (operator === 'is empty') !== isNegated;
  return (given) => {
    if (isMap(given) && Object.hasOwn(given, field)) return matches(given[field]);
    return '*' in shape ? ifNoKey : matches(undefined);
  };
}

function compile(expression: Expression, shape: Shape, patterns: Patterns): Filter {
  if ('selector' in expression) return compileMatch(expression, shape, patterns);
  if ('not' in expression) {
    const matches = compile(expression.not, shape, patterns);
    return (value) => !matches(value);
  }
  const parts = ('all' in expression ? expression.all : expression.any).map((part) => compile(part, shape, patterns));
  return (value) => parts['all' in expression ? 'every' : 'some']((matches) => matches(value));
}

/** Throws for all that it could not evaluate, whether or not there is anything to filter. */
export const compileFilter = (text: string | null, shape: Shape): Filter =>
  text ? compile(parseExpression(text), shape, new Patterns()) : () => true;
