import { expect, it } from 'vitest';
import { isSupportedNats } from './server-version.ts';

it.each([
  ['2.9.25', false],
  ['2.10.100', false],
  ['2.14.9', false],
  ['2.15.0-RC.1', false],
  ['2.15.0', true],
  ['2.15.100', true],
  ['2.16.0-dev', true],
  ['3.0.0', true],
])('version %s is supported: %s', (version, want) => {
  expect(isSupportedNats(version)).toBe(want);
});
