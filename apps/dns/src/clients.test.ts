import { expect, it } from 'vitest';
import { clientFilter } from './clients.ts';

it.each([
  ['127.0.0.1', true],
  ['172.31.255.255', true],
  ['172.32.0.0', false],
  ['::ffff:10.1.2.3', true],
  ['::ffff:11.1.2.3', false],
  ['fd00::1', true],
  ['fe80::1%eth0', true],
  ['2600::1', false],
  ['', false],
])('by default, answers %j: %s', (client, want) => {
  expect(clientFilter({ warn: () => undefined })(client)).toBe(want);
});
