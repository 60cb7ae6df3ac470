import { isMap } from '@muster/contracts/core';
import * as z from 'zod';
import { isList, type Document } from '../document.ts';
import { either, type Flaw, type Path } from '../problems.ts';
import { intendedWord } from './suggest.ts';
import { describeIssue, typeWantedBy } from './wording.ts';

type Issue = z.core.$ZodIssue;

interface Change {
  readonly path: Path;
  /** Undefined removes the field. */
  readonly value: string | undefined;
}

interface UnknownField extends Flaw {
  /** The path of the field that it is a misspelling of. */
  readonly meant?: Path;
}

export type Conformed<T> =
  | { readonly ok: true; readonly value: T; readonly warnings: readonly Flaw[] }
  | { readonly ok: false; readonly errors: readonly Flaw[] };

/** A finished issue no longer knows its schema, so the fields that it would have taken are noted by its `keys`. */
const knownFields = new WeakMap<readonly string[], readonly string[]>();

function noteAndDescribe(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'unrecognized_keys' && issue.inst instanceof z.ZodObject) {
    knownFields.set(issue.keys, Object.keys(issue.inst.shape));
  }
  return describeIssue(issue);
}

const weigh = (branch: readonly Issue[]): number =>
  branch.reduce((sum, issue) => sum + (issue.code === 'unrecognized_keys' ? 2 * issue.keys.length : 1), 0);

/** Replaces a failed union by the issues of the branch that came closest. */
function flatten(issue: Issue): Issue[] {
  if (issue.code !== 'invalid_union') return [issue];
  const [closest] = issue.errors.filter((b) => typeWantedBy(b) === undefined).sort((a, b) => weigh(a) - weigh(b));
  return closest?.flatMap((inner) => flatten({ ...inner, path: [...issue.path, ...inner.path] })) ?? [issue];
}

function wantsText(issue: Issue): boolean {
  if (issue.code === 'invalid_union') return issue.errors.some((branch) => typeWantedBy(branch) === 'string');
  if (issue.code === 'invalid_value') return issue.values.some((value) => typeof value === 'string');
  return issue.code === 'invalid_type' && issue.expected === 'string';
}

/** A field with no value counts as absent, and a number or boolean where text is meant counts as it was written. */
function mend(issue: Issue, document: Document): Change[] {
  const { path, input } = issue;
  if (input === null && typeof path.at(-1) === 'string') return [{ path, value: undefined }];
  if ((typeof input !== 'number' && typeof input !== 'boolean') || !wantsText(issue)) return [];
  const text = document.textOf(path);
  return text === undefined ? [] : [{ path, value: text }];
}

/** Copies what it changes: the value may be the caller's, and aliases share their parts. */
function applyChanges(value: unknown, changes: readonly Change[], depth = 0): unknown {
  const whole = changes.find(({ path }) => path.length === depth);
  if (whole !== undefined) return whole.value;
  const byStep = new Map<PropertyKey | undefined, Change[]>();
  for (const change of changes) {
    const step = change.path[depth];
    const siblings = byStep.get(step) ?? [];
    siblings.push(change);
    byStep.set(step, siblings);
  }
  const changed = (part: unknown, step: PropertyKey): unknown => {
    const inner = byStep.get(step);
    return inner === undefined ? part : applyChanges(part, inner, depth + 1);
  };
  if (isList(value)) return value.map(changed);
  if (!isMap(value)) return value;
  const entries = Object.entries(value).map(([key, part]) => [key, changed(part, key)]);
  return Object.fromEntries(entries.filter(([, part]) => part !== undefined));
}

function unknownFields(issue: Issue): UnknownField[] {
  if (issue.code !== 'unrecognized_keys') return [];
  const known = knownFields.get(issue.keys) ?? [];
  const cure = known.length > 0 ? `remove it, or use ${either(known)}` : 'remove it';
  return issue.keys.map((key) => {
    const meant = intendedWord(key, known);
    const path = [...issue.path, key];
    if (meant === undefined) return { path, message: `is not a known field; ${cure}` };
    return { path, message: `is not a known field; did you mean ${meant}?`, meant: [...issue.path, meant] };
  });
}

/** Leaves out what only follows from a misspelling: that the right field is missing, or its object incomplete. */
function withoutEchoes(issues: readonly Issue[], misspelt: readonly UnknownField[]): Flaw[] {
  const key = (path: Path): string => JSON.stringify(path);
  const missing = new Set(misspelt.map(({ meant = [] }) => key(meant)));
  const incomplete = new Set(misspelt.map(({ path }) => key(path.slice(0, -1))));
  const isEcho = ({ code, path, input }: Issue): boolean =>
    (input === undefined && missing.has(key(path))) || (code === 'custom' && incomplete.has(key(path)));
  return issues.filter((issue) => !isEcho(issue)).map(({ path, message }) => ({ path, message }));
}

/** Mending one part can uncover another, behind a union or a transform. */
const MOST_PASSES = 8;

/**
 * Runs a schema over a document, forgiving what people's files do without meaning anything by it. With `tolerant`, an
 * unknown field that is no misspelling gives only a warning, since another tool may have gained fields.
 */
export function conform<T>(schema: z.ZodType<T>, document: Document, { tolerant = false } = {}): Conformed<T> {
  let { value } = document;
  let unknown: UnknownField[] = [];
  for (let pass = 1; ; pass++) {
    const result = schema.safeParse(value, { error: noteAndDescribe, reportInput: true });
    if (result.success && unknown.length === 0) return { ok: true, value: result.data, warnings: [] };
    const issues = result.error?.issues.flatMap(flatten) ?? [];
    const found = issues.flatMap(unknownFields);
    const changes = [
      ...found.map(({ path }) => ({ path, value: undefined })),
      ...issues.flatMap((issue) => mend(issue, document)),
    ];
    if (changes.length > 0 && pass < MOST_PASSES) {
      unknown = unknown.concat(found);
      value = applyChanges(value, changes);
      continue;
    }
    const misspelt = unknown.filter(({ meant }) => meant !== undefined);
    if (result.success && tolerant && misspelt.length === 0) {
      const message = 'is not a field that Muster knows, so it has no effect; check its place, or remove it';
      return { ok: true, value: result.data, warnings: unknown.map(({ path }) => ({ path, message })) };
    }
    return { ok: false, errors: [...unknown, ...withoutEchoes(issues, misspelt)] };
  }
}
