import { fakeClock, testContext } from '@muster/testing';
import { expect, it } from 'vitest';
import { leaveLoneServers } from './lone-server.ts';

it.each([
  {
    name: 'warns once of a server that names no peers',
    urls: undefined,
    want: [expect.stringContaining('no_advertise')],
  },
  { name: 'says nothing of one that does', urls: ['a:4222', 'b:4222'], want: [] },
])('$name', async ({ urls, want }) => {
  const [clock, warnings] = [fakeClock(), []];
  const log = { warn: (message) => warnings.push(message) };
  leaveLoneServers(testContext('agent', clock).scope, log, { info: { connect_urls: urls } }, () => true);
  await clock.advance(61_000);
  expect(warnings).toEqual(want);
});
