import { BlockList } from 'node:net';
import { expect, it } from 'vitest';
import { evaluateAdvertised } from './addresses.ts';

const networks = new BlockList();
networks.addSubnet('198.51.100.0', 24);

it.each([
  { name: 'any, without credentials', advertised: '192.0.2.1:7412', want: '192.0.2.1:7412' },
  { name: 'the one that NATS sees', advertised: '192.0.2.1:7412', seenAt: '192.0.2.1', want: '192.0.2.1:7412' },
  { name: 'that one, mapped', advertised: '192.0.2.1:7412', seenAt: '::ffff:192.0.2.1', want: '192.0.2.1:7412' },
  { name: 'IPv6, spelt anyhow', advertised: '[2001:DB8:0::1]:7412', seenAt: '2001:db8::1', want: '[2001:db8::1]:7412' },
  { name: 'another, where allowed', advertised: '198.51.100.7:7412', seenAt: '192.0.2.1', want: '198.51.100.7:7412' },
  { name: 'none', advertised: '', seenAt: '192.0.2.1', want: '' },
])('takes as an address $name', ({ advertised, seenAt, want }) => {
  expect(evaluateAdvertised(advertised, { seenAt, networks })).toEqual({ peerAddress: want, peerProblem: '' });
});

it.each([
  { advertised: '203.0.113.9:7412', seenAt: '192.0.2.1', problem: 'NATS sees it at 192.0.2.1' },
  { advertised: '203.0.113.9:7412', seenAt: '', problem: '--peer-networks' },
  ...['192.0.2.1:53', '192.0.2.1:70000', '192.0.2.1', 'example.com:7412', '0.0.0.0:7412', '169.254.169.254:7412']
    .concat(
      '224.0.0.1:7412',
      '255.255.255.255:7412',
      '[ff02::1]:7412',
      '[fe80::1%eth0]:7412',
      '[::ffff:224.0.0.1]:7412',
    )
    .map((advertised) => ({ advertised, seenAt: undefined, problem: 'no address of one host' })),
])('refuses $advertised', ({ advertised, seenAt, problem }) => {
  expect(evaluateAdvertised(advertised, { seenAt, networks })).toEqual({
    peerAddress: '',
    peerProblem: expect.stringContaining(problem),
  });
});
