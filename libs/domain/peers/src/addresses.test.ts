import { BlockList, isIP } from 'node:net';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { evaluateAdvertised, splitAddress } from './addresses.ts';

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

const evaluate = (advertised, seenAt?) => evaluateAdvertised(advertised, { seenAt, networks: undefined });

it('treats each spelling of an IPv4 address alike, and takes it only if it names one host', () => {
  const octet = fc.oneof(fc.constantFrom(0, 1, 169, 223, 224, 254, 255), fc.nat(255));
  const port = fc.oneof(fc.constantFrom(1023, 1024, 65_535, 65_536), fc.nat(99_999));
  fc.assert(
    fc.property(octet, octet, octet, octet, port, (a, b, c, d, port) => {
      const ip = [a, b, c, d].join('.');
      const isUsable = a > 0 && a < 224 && !(a === 169 && b === 254) && port >= 1024 && port <= 65_535;
      const hex = `${(a * 256 + b).toString(16)}:${(c * 256 + d).toString(16)}`;
      for (const host of [ip, `[::ffff:${ip}]`, `[0:0:0:0:0:FFFF:${hex}]`])
        expect(evaluate(`${host}:${port}`, ip).peerAddress).toBe(isUsable ? `${ip}:${port}` : '');
    }),
    { seed: 1, numRuns: 500 },
  );
});

it('makes any text an address that a watcher reads back, or says what is wrong', () => {
  const sound = fc.oneof(
    fc.ipV4().map((ip) => `${ip}:7412`),
    fc.ipV6().map((ip) => `[${ip}]:7412`),
  );
  const piece = fc.string({ unit: fc.constantFrom(...'[]:.%0f \n'), maxLength: 2 });
  fc.assert(
    fc.property(sound, fc.nat(), fc.nat(2), piece, (address, place, length, piece) => {
      const at = place % address.length;
      const { peerAddress, peerProblem } = evaluate(address.slice(0, at) + piece + address.slice(at + length));
      if (peerAddress === '') return void expect(peerProblem).toContain('check --advertise');
      const { ip } = splitAddress(peerAddress);
      expect(isIP(ip)).not.toBe(0);
      expect(evaluate(peerAddress, ip)).toEqual({ peerAddress, peerProblem: '' });
    }),
    { seed: 1, numRuns: 1000 },
  );
});

it('refuses a long run of any piece at once', { timeout: 10_000 }, () => {
  for (const piece of [':', '1', '1:', '[', '1.'])
    expect(evaluate(`${piece.repeat(250_000)}:7412`).peerProblem).toContain('no address of one host');
});
