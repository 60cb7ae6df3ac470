import { isMap } from '@muster/contracts/core';
import { clean } from '@muster/platform/command';
import { colourOf, paint } from './colour.ts';
import { ageField, field, TextTable } from './table.ts';
import { brief, isList } from './values.ts';

const CONDITION_COLUMNS = [
  field('TYPE', 'type'),
  field('STATUS', 'status', { coloured: true }),
  ageField('FOR', 'since'),
  field('REASON', 'reason'),
  field('MESSAGE', 'message', { prose: true }),
];
const ADDED_COLUMN = field('ADDED', 'added');

export const indent = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);

const isBlank = (value: unknown): boolean =>
  value === undefined || value === '' || (isList(value) && value.length === 0);

/** A word with a space in it is quoted, so that a command's arguments can be told apart. */
function inline(value: unknown): string {
  if (isList(value))
    return value.map((item) => inline(item).replace(/^$|.*[\s,].*/s, (word) => `"${word}"`)).join(', ');
  return clean(typeof value === 'boolean' ? String(value) : brief(value));
}

function conditionsTable(conditions: readonly object[], now: number): string[] {
  const added = conditions.some((condition) => 'added' in condition && isMap(condition.added)) ? [ADDED_COLUMN] : [];
  return new TextTable([...CONDITION_COLUMNS, ...added], { wide: true }).render(conditions, now);
}

/** In a list an empty map says something, as the step `ownerCondition: {}` does. */
function itemLines(item: Readonly<Record<string, unknown>>, now: number): string[] {
  const isEmptyMap = (value: unknown): boolean => isMap(value) && Object.keys(value).length === 0;
  if (isEmptyMap(item)) return ['{}'];
  const entries = Object.entries(item).map(([key, value]) => [key, isEmptyMap(value) ? '{}' : value] as const);
  return outline(Object.fromEntries(entries), now);
}

/** The lines under a key, or undefined for a value that fits beside it. */
function block(key: string, value: unknown, now: number): string[] | undefined {
  if (isMap(value)) return outline(value, now);
  if (!isList(value) || !value.every(isMap)) return undefined;
  if (key === 'conditions') return conditionsTable(value, now);
  return value.flatMap((item) => itemLines(item, now).map((line, index) => `${index === 0 ? '-' : ' '} ${line}`));
}

/** Fields as an outline for people: values line up, blank ones are left out, and conditions are a table. */
export function outline(fields: Readonly<Record<string, unknown>>, now: number): string[] {
  const entries = Object.entries(fields)
    .filter(([, value]) => !isBlank(value))
    .map(([key, value]) => ({ key, label: `${clean(key)}:`, value, lines: block(key, value, now) }));
  const width = Math.max(...entries.map(({ label, lines }) => (lines === undefined ? label.length : 0)));
  return entries.flatMap(({ key, label, value, lines }) => {
    if (lines !== undefined) return lines.length === 0 ? [] : [label, ...indent(lines)];
    const text = inline(value);
    return `${label.padEnd(width)}  ${paint(key === 'state' ? colourOf(text) : undefined, text)}`;
  });
}
