import { MusterError } from '@muster/contracts/core';

type Operator = '==' | 'contains' | 'matches' | 'is empty';

export interface Match {
  readonly selector: readonly string[];
  readonly operator: Operator;
  readonly isNegated: boolean;
  readonly value: string;
}

export type Expression =
  | Match
  | { readonly not: Expression }
  | { readonly all: readonly Expression[] }
  | { readonly any: readonly Expression[] };

const LONGEST = 4096;
const DEEPEST = 32;
const TOKEN = /\s*("(?:[^"\\]|\\.)*"|`[^`]*`|[=!]=|[()[\].]|-?\d+(?:\.\d+)?(?!\w)|[\w/]+)/gy;

export const badFilter = (cause: string): MusterError => new MusterError('invalid', `filter: ${cause}`);

const isQuoted = (token: string): boolean => /^["`]/.test(token);

function unquote(token: string): string {
  try {
    return token.startsWith('`') ? token.slice(1, -1) : (JSON.parse(token) as string);
  } catch {
    throw badFilter(`${token} has an escape that is not valid; put the text in backquotes`);
  }
}

/** Reads the language of Consul's `filter`. */
class Parser {
  readonly #tokens: string[] = [];
  #at = 0;

  constructor(text: string) {
    if (text.length > LONGEST) throw badFilter(`it is too long; keep it within ${LONGEST} characters`);
    let read = 0;
    for (const [whole, token = ''] of text.matchAll(TOKEN)) {
      this.#tokens.push(token);
      read += whole.length;
    }
    const rest = text.slice(read).trim();
    if (rest !== '') throw badFilter(`cannot read ${JSON.stringify(rest.slice(0, 40))}; put a value in double quotes`);
  }

  whole(): Expression {
    const expression = this.#any(0);
    if (this.#at < this.#tokens.length) throw this.#unexpected('"and", "or" or the end');
    return expression;
  }

  #any(depth: number): Expression {
    const any = [this.#all(depth)];
    while (this.#take('or')) any.push(this.#all(depth));
    return { any };
  }

  #all(depth: number): Expression {
    const all = [this.#one(depth)];
    while (this.#take('and')) all.push(this.#one(depth));
    return { all };
  }

  #one(depth: number): Expression {
    if (depth > DEEPEST) throw badFilter(`it is nested too deeply; keep within ${DEEPEST} levels`);
    if (this.#take('not')) return { not: this.#one(depth + 1) };
    if (!this.#take('(')) return this.#match();
    const inner = this.#any(depth + 1);
    this.#expect(')');
    return inner;
  }

  #match(): Match {
    const left = this.#path();
    if (this.#take('is')) {
      const isNegated = this.#take('not');
      this.#expect('empty');
      return { selector: left, operator: 'is empty', isNegated, value: '' };
    }
    const right = (operator: Operator, isNegated: boolean): Match => ({
      selector: left,
      operator,
      isNegated,
      value: this.#path().join('.'),
    });
    if (this.#take('==')) return right('==', false);
    if (this.#take('!=')) return right('==', true);
    const isNegated = this.#take('not');
    if (this.#take('in')) return { selector: this.#path(), operator: 'contains', isNegated, value: left.join('.') };
    if (this.#take('contains')) return right('contains', isNegated);
    if (this.#take('matches')) return right('matches', isNegated);
    throw this.#unexpected('==, !=, in, contains, matches or "is empty"');
  }

  /** A selector, or a value, which without quotes looks like one. */
  #path(): string[] {
    const path = [this.#word()];
    for (;;) {
      if (this.#take('.')) path.push(this.#word());
      else if (this.#take('[')) {
        path.push(this.#word());
        this.#expect(']');
      } else return path;
    }
  }

  #word(): string {
    const token = this.#tokens[this.#at] ?? '';
    if (!isQuoted(token) && !/^[-\w]/.test(token)) throw this.#unexpected('a selector or a value');
    this.#at++;
    return isQuoted(token) ? unquote(token) : token;
  }

  #take(token: string): boolean {
    const isNext = this.#tokens[this.#at] === token;
    if (isNext) this.#at++;
    return isNext;
  }

  #expect(token: string): void {
    if (!this.#take(token)) throw this.#unexpected(`"${token}"`);
  }

  #unexpected(wanted: string): MusterError {
    return badFilter(`expected ${wanted}, and found ${this.#tokens[this.#at] ?? 'the end'}`);
  }
}

export const parseExpression = (text: string): Expression => new Parser(text).whole();
