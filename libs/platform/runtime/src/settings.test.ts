import { expect, it } from 'vitest';
import { duration, port, readSettings, setting, toggle } from './settings.ts';

const settings = {
  cleanupAfter: setting(duration, '', '10s'),
  port: setting(port, ''),
  dryRun: setting(toggle, '', 'false'),
};

it.each([
  { name: 'defaults', flags: {}, env: {}, want: { cleanupAfter: 10_000, port: undefined, dryRun: false } },
  { name: 'a variable', flags: {}, env: { MUSTER_CLEANUP_AFTER: '1m' }, want: { cleanupAfter: 60_000 } },
  { name: 'an empty variable as unset', flags: {}, env: { MUSTER_CLEANUP_AFTER: '' }, want: { cleanupAfter: 10_000 } },
  { name: 'a flag before a variable', flags: { port: '0' }, env: { MUSTER_PORT: '1' }, want: { port: 0 } },
  { name: 'a switch', flags: { dryRun: true }, env: {}, want: { dryRun: true } },
])('reads $name', ({ flags, env, want }) => {
  expect(readSettings(settings, flags, env)).toMatchObject(want);
});

it.each([
  { flags: { port: '65536' }, env: {}, want: '--port: "65536" is not a whole number from 0 to 65535' },
  { flags: {}, env: { MUSTER_CLEANUP_AFTER: '5' }, want: 'MUSTER_CLEANUP_AFTER: "5" is not a duration' },
  { flags: {}, env: { MUSTER_DRY_RUN: 'yes' }, want: 'MUSTER_DRY_RUN: "yes" is not true or false' },
])('refuses with: $want', ({ flags, env, want }) => {
  expect(() => readSettings(settings, flags, env)).toThrow(want);
});
