import type { Selector, SelectorRequirement } from '@muster/contracts';
import { isLabelKey, isLabelValue, MusterError, quote } from '@muster/contracts/core';

type Labels = Readonly<Record<string, string>>;

const valueOf = (labels: Labels, key: string): string | undefined =>
  Object.hasOwn(labels, key) ? labels[key] : undefined;

function meets({ key, operator, values }: SelectorRequirement, labels: Labels): boolean {
  const value = valueOf(labels, key);
  switch (operator) {
    case 'In':
      return value !== undefined && values.includes(value);
    case 'NotIn':
      return value === undefined || !values.includes(value);
    case 'Exists':
      return value !== undefined;
    case 'DoesNotExist':
      return value === undefined;
    default:
      return false;
  }
}

export function matchesSelector({ matchLabels, matchExpressions }: Selector, labels: Labels): boolean {
  for (const key in matchLabels) if (valueOf(labels, key) !== matchLabels[key]) return false;
  return matchExpressions.every((requirement) => meets(requirement, labels));
}

function readTerm(term: string): SelectorRequirement {
  const [, setKey, word, list = ''] = /^(\S+)\s+(in|notin)\s*\((.+)\)$/s.exec(term) ?? [];
  if (setKey !== undefined) {
    return { key: setKey, operator: word === 'in' ? 'In' : 'NotIn', values: list.split(',').map((v) => v.trim()) };
  }
  const [, key, sign, value = ''] = /^([^!=]*)(!=|==?)(.*)$/s.exec(term) ?? [];
  if (key !== undefined) return { key: key.trim(), operator: sign === '!=' ? 'NotIn' : 'In', values: [value.trim()] };
  if (term.startsWith('!')) return { key: term.slice(1).trim(), operator: 'DoesNotExist', values: [] };
  return { key: term, operator: 'Exists', values: [] };
}

/** Splits at each comma outside parentheses. */
function* termsOf(text: string): Generator<string> {
  let [start, isInList] = [0, false];
  for (const { 0: mark, index } of text.matchAll(/[(),]/g)) {
    if (mark !== ',') isInList = mark === '(';
    if (mark !== ',' || isInList) continue;
    yield text.slice(start, index);
    start = index + 1;
  }
  if (start > 0 || text.trim() !== '') yield text.slice(start);
}

/** Reads the form of kubectl's `-l`: `app=web,tier!=db,zone in (a,b),canary,!legacy`. */
export function parseSelector(text: string): Selector {
  const matchLabels: Record<string, string> = {};
  const matchExpressions: SelectorRequirement[] = [];
  for (const term of termsOf(text)) {
    const requirement = readTerm(term.trim());
    const { key, operator, values } = requirement;
    if (!isLabelKey(key) || !values.every(isLabelValue)) {
      const cure = 'write terms like app=web, tier!=db, "zone in (a,b)", canary or !legacy, with commas between';
      throw new MusterError('invalid', `${quote(term.trim())} is not a label selector; ${cure}`);
    }
    const [only] = operator === 'In' && values.length === 1 ? values : [];
    if (only !== undefined && !Object.hasOwn(matchLabels, key)) matchLabels[key] = only;
    else matchExpressions.push(requirement);
  }
  return { matchLabels, matchExpressions };
}

/** The form that `parseSelector` reads. */
export function formatSelector({ matchLabels, matchExpressions }: Selector): string {
  const expressions = matchExpressions.map(({ key, operator, values }) => {
    if (operator === 'Exists') return key;
    if (operator === 'DoesNotExist') return `!${key}`;
    if (values.length === 1) return `${key}${operator === 'In' ? '=' : '!='}${values.join()}`;
    return `${key} ${operator.toLowerCase()} (${values.join(',')})`;
  });
  return [...Object.entries(matchLabels).map(([key, value]) => `${key}=${value}`), ...expressions].join(',');
}
