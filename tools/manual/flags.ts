import type { Option } from 'commander';
import { capitalised, code, plain, table } from './markdown.ts';

/** The help ends a flag's description with these, in brackets. */
const NOTE = / \((?=default: |env: )(?:default: (?<fallback>.+?))?(?:(?:, )?env: (?<variables>[^)]+))?\)/g;

export function rowOf(option: Option): string[] {
  const notes = [...option.description.matchAll(NOTE)].map(({ groups }) => groups ?? {});
  const fallback = notes.find((note) => note.fallback)?.fallback ?? String(option.defaultValue ?? '');
  const variables = notes.find((note) => note.variables)?.variables ?? '';
  return [
    code(option.flags),
    variables.split(' or ').map(code).join(', '),
    fallback.replace(/^[^,]+/, code),
    capitalised(plain(option.description.replace(NOTE, ''))),
  ];
}

export const flagTable = (options: readonly Option[]): string =>
  table(['Flag', 'Variable', 'Default', 'Meaning'], options.map(rowOf));
