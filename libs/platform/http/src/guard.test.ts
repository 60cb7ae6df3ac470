import { requireLoopback } from '@muster/platform/runtime';
import { expect, it } from 'vitest';
import { hostNames, refusalOf } from './guard.ts';

const own = { host: '127.0.0.1', allowedHosts: hostNames.parse('Muster.example.com, 2001:db8::1') };

it.each([
  { name: 'loopback', host: '127.0.0.1:7400' },
  { name: 'localhost, however it is spelt', host: 'LocalHost.:7400' },
  { name: 'loopback in IPv6', host: '[::1]:7400' },
  { name: 'an allowed address', host: '[2001:db8::1]' },
  { name: 'the address that was dialled', host: '198.51.100.7:7400', localAddress: '::ffff:198.51.100.7' },
  { name: 'its own page', host: 'localhost:7400', origin: 'http://localhost:7400' },
  { name: 'its page behind a proxy', host: 'localhost:7400', origin: 'https://muster.example.com' },
])('admits $name', ({ host, origin, localAddress }) => {
  expect(refusalOf({ host, origin, localAddress }, own)).toBeUndefined();
});

it.each([
  { name: 'no Host', want: 'Host' },
  { name: 'a name that only starts like loopback', host: '127.0.0.1.shop.example', want: 'Host' },
  { name: 'a name under an allowed one', host: 'a.muster.example.com', want: 'Host' },
  { name: 'another site', host: 'localhost:7400', origin: 'http://shop.example:7400', want: 'Origin' },
  { name: 'a page on another local port', host: 'localhost:7400', origin: 'http://localhost:3000', want: 'Origin' },
  { name: 'a page with no origin', host: 'localhost:7400', origin: 'null', want: 'Origin' },
])('refuses $name', ({ host, origin, want }) => {
  expect(refusalOf({ host, origin, localAddress: '127.0.0.1' }, own)).toContain(`the ${want} `);
});

it.each(['0.0.0.0', '::', '', 'muster.example.com'])('does not take %j for loopback', (host) => {
  expect(() => requireLoopback(host)).toThrow('--insecure-no-auth');
});

it.each(['*.example.com', 'https://example.com', 'example.com:443', 'a,,b'])('takes %j for no host name', (text) => {
  expect(() => hostNames.parse(text)).toThrow('is not a host name');
});
