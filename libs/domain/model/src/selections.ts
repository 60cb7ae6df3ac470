import type { Selector } from '@muster/contracts';

type Values = string | readonly string[];

/** What a thing can be selected by: its labels, and fields such as its namespace or service. */
export interface Traits {
  readonly labels?: Readonly<Record<string, string>>;
  readonly fields?: Readonly<Record<string, Values>>;
}

/** Selects what meets the selector and has, for each field, one of its values. A blank or empty field asks nothing. */
export interface Selection {
  readonly selector?: Selector;
  readonly fields?: Readonly<Record<string, Values | undefined>>;
}

/** A selection as indexes see it: a match has a term of each list in `required`, and none that is `forbidden`. */
export interface Clauses {
  readonly required: readonly (readonly string[])[];
  readonly forbidden: readonly string[];
}

// No label's key has a colon or an equals sign, so these cannot be confused.
const labelTerm = (key: string, value: string): string => `${key}=${value}`;
const fieldTerms = (name: string, values: Values = ''): string[] =>
  (typeof values === 'string' ? [values].filter(Boolean) : values).map((value) => `:${name}=${value}`);

export const termsOf = ({ labels = {}, fields = {} }: Traits): string[] => [
  ...Object.entries(labels).flatMap(([key, value]) => [key, labelTerm(key, value)]),
  ...Object.entries(fields).flatMap(([name, values]) => fieldTerms(name, values)),
];

export function clausesOf({ selector, fields = {} }: Selection): Clauses {
  const required = Object.entries(selector?.matchLabels ?? {}).map(([key, value]) => [labelTerm(key, value)]);
  const forbidden: string[][] = [];
  for (const { key, operator, values } of selector?.matchExpressions ?? []) {
    const terms = values.map((value) => labelTerm(key, value));
    if (operator === 'In') required.push(terms);
    else if (operator === 'NotIn') forbidden.push(terms);
    else if (operator === 'Exists') required.push([key]);
    else if (operator === 'DoesNotExist') forbidden.push([key]);
    else required.push([]);
  }
  const asked = Object.entries(fields).map(([name, values]) => fieldTerms(name, values));
  return { required: [...required, ...asked.filter((terms) => terms.length > 0)], forbidden: forbidden.flat() };
}

/** Holds sets of values by term. */
export class Postings<Value> {
  readonly #sets = new Map<string, Set<Value>>();

  get(term: string): ReadonlySet<Value> | undefined {
    return this.#sets.get(term);
  }

  add(terms: readonly string[], value: Value): void {
    for (const term of terms) this.#sets.set(term, (this.#sets.get(term) ?? new Set<Value>()).add(value));
  }

  delete(terms: readonly string[], value: Value): void {
    for (const term of terms) {
      const set = this.#sets.get(term);
      set?.delete(value);
      if (set?.size === 0) this.#sets.delete(term);
    }
  }

  /** The list whose terms hold the fewest values; of equals, the first. */
  rarest(lists: Clauses['required']): readonly string[] | undefined {
    const sizes = lists.map((terms) => terms.reduce((sum, term) => sum + (this.get(term)?.size ?? 0), 0));
    return lists[sizes.indexOf(Math.min(...sizes))];
  }

  clear(): void {
    this.#sets.clear();
  }
}
