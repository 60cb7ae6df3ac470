import { networkList } from '@muster/platform/runtime';
import { expect, it } from 'vitest';
import { AgentAddresses } from './addresses.ts';

it.each([
  { networks: undefined, address: '192.0.2.1', want: true },
  { networks: undefined, address: '192.0.2.2', want: false },
  { networks: '198.51.100.0/25', address: '198.51.100.127', want: true },
  { networks: '198.51.100.0/25', address: '198.51.100.128', want: false },
  { networks: '198.51.100.1, 2001:db8::/32', address: '198.51.100.2', want: false },
  { networks: '198.51.100.1, 2001:db8::/32', address: '2001:db8::7', want: true },
])('with the networks $networks and Consul at 192.0.2.1, allows $address: $want', ({ networks, address, want }) => {
  const addresses = new AgentAddresses(networks && networkList.parse(networks), { origin: 'http://192.0.2.1:8500' });
  expect(addresses.allows(address)).toBe(want);
});

it.each(['consul.example.com', '10.0.0.0/33', '10.0.0.0/', '10.0.0.1,'])('refuses the networks %s', (given) => {
  expect(() => networkList.parse(given)).toThrow('is not a network');
});
