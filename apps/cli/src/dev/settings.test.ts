import { readSettings } from '@muster/platform/runtime';
import { expect, it } from 'vitest';
import { devSettings, portsOf } from './settings.ts';

it.each([
  { name: 'the usual ones by default', flags: {}, want: [7400, 4222, 7480, 7453] },
  { name: 'free ones for the rest if the gateway moves', flags: { port: '7500' }, want: [7500, 0, 0, 0] },
  { name: 'free ones with --port 0', flags: { port: '0' }, want: [0, 0, 0, 0] },
  {
    name: 'those that are given',
    flags: { port: '7500', natsPort: '4300', dnsPort: '8600' },
    want: [7500, 4300, 0, 8600],
  },
])('the ports are $name', ({ flags, want }) => {
  const settings = readSettings(devSettings, flags, {});
  expect(Object.values(portsOf(settings))).toEqual(want);
});
