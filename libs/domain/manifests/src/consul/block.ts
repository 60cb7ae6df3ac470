import { isMap } from '@muster/contracts/core';
import type * as z from 'zod';
import { isList, locate, partOf, type Document } from '../document.ts';
import { MOST_PROBLEMS, toProblem, type Flaw, type Path, type Problem } from '../problems.ts';
import { conform } from '../schema/conform.ts';
import { bearsOnService, plainKey } from './shape.ts';

export type Findings = Readonly<{ warnings: Problem[]; errors: Problem[] }>;

/** The API's names that differ by more than that. */
const ALIASES = new Map([
  ['scriptargs', 'args'],
  ['checkid', 'id'],
]);

const OUT_OF_PLACE =
  'is not a field of this part, and without it the rest may mean something else; move it into its service or check, or remove it';

/** Tools that write JSON from HCL put each map in a list. */
const unlisted = (value: unknown): unknown =>
  isList(value) && value.length === 1 && isMap(value[0]) ? value[0] : value;

/** One map of a Consul definition, such as a service or a check. Problems name its keys as they were written. */
export class Block {
  readonly #written = new Map<PropertyKey, string>();

  constructor(
    private readonly document: Document,
    private readonly findings: Findings,
    private readonly path: Path = [],
    readonly value: unknown = document.value,
  ) {}

  read<T>(schema: z.ZodType<T> & { readonly shape: object }): T | undefined {
    // Files with so many errors hold something else, and are refused anyway.
    if (this.findings.errors.length >= MOST_PROBLEMS) return undefined;
    const value = this.#respell(Object.keys(schema.shape));
    const textOf = (path: Path): string | undefined => this.document.textOf(this.#pathTo(path));
    const result = conform(schema, { ...partOf(this.document, this.path, value), textOf }, { tolerant: true });
    if (!result.ok) {
      this.findings.errors.push(...this.#locate(result.errors));
      return undefined;
    }
    for (const { path, message } of result.warnings.slice(0, MOST_PROBLEMS)) {
      const key = String(path[0]);
      if (isMap(value) && bearsOnService(key, value[key])) this.refuse(path, OUT_OF_PLACE);
      else this.warn(path, message);
    }
    return result.value;
  }

  /** The blocks under some keys, each of which may hold one or a list. Call it after `read`. */
  blocksUnder(...keys: string[]): Block[] {
    return keys.flatMap((key) => {
      const written = this.#written.get(key);
      const value = written !== undefined && isMap(this.value) ? this.value[written] || [] : [];
      const blockAt = (steps: Path, part: unknown): Block =>
        new Block(this.document, this.findings, this.#pathTo([key, ...steps]), part);
      return isList(value) ? value.map((item, index) => blockAt([index], item)) : [blockAt([], value)];
    });
  }

  problem(path: Path, message: string): Problem {
    const whole = this.#pathTo(path);
    return toProblem({ path: whole, message }, this.document.placeOf(whole));
  }

  warn(path: Path, message: string): void {
    this.findings.warnings.push(this.problem(path, message));
  }

  refuse(path: Path, message: string): void {
    this.findings.errors.push(this.problem(path, message));
  }

  /** The map with its keys as `known` spells them. Empty text and empty lists are absent, as in Consul. */
  #respell(known: readonly string[]): unknown {
    if (!isMap(this.value)) return this.value;
    const spellings = new Map(known.map((key) => [plainKey(key), key]));
    const entries: [string, unknown][] = [];
    for (const [written, value] of Object.entries(this.value)) {
      const key = spellings.get(ALIASES.get(plainKey(written)) ?? plainKey(written)) ?? written;
      const first = this.#written.get(key);
      if (first !== undefined) {
        const problem = { path: [...this.path, written], message: `is another spelling of ${first}; remove one` };
        this.findings.errors.push(...locate(this.document, [problem]));
        continue;
      }
      this.#written.set(key, written);
      if (!known.includes(key)) entries.push([key, value]);
      else if (value !== '' && value !== null && !(isList(value) && value.length === 0))
        entries.push([key, unlisted(value)]);
    }
    return Object.fromEntries(entries);
  }

  #pathTo([key, ...rest]: Path): Path {
    return key === undefined ? this.path : [...this.path, this.#written.get(key) ?? key, ...rest];
  }

  #locate(flaws: readonly Flaw[]): Problem[] {
    return flaws.slice(0, MOST_PROBLEMS).map(({ path, message }) => this.problem(path, message));
  }
}
