import { expect, it } from 'vitest';
import { formatProblem } from './index.ts';

it.each([
  ['in full', { file: 'a.yaml', line: 3, field: 'spec.x', message: 'bad; fix' }, 'a.yaml:3: spec.x: bad; fix'],
  ['without a line', { file: 'a.yaml', field: '', message: 'bad' }, 'a.yaml: bad'],
  ['without a file', { field: 'spec', message: 'bad' }, 'spec: bad'],
  ['with letters of any script', { field: '', message: 'Zoë 運用' }, 'Zoë 運用'],
  [
    'with control characters escaped',
    { file: 'a\n', field: '\x1b[2J', message: '\x9b' },
    'a\\u{a}: \\u{1b}[2J: \\u{9b}',
  ],
  ['with invisible characters escaped', { field: 'a\u00a0b', message: '\u202e' }, 'a\\u{a0}b: \\u{202e}'],
])('a problem is printed %s', (_name, problem, text) => {
  expect(formatProblem(problem)).toBe(text);
});
