import { expect, it } from 'vitest';
import { endpointOf } from './target.ts';

it.each([
  { name: 'the host that the check gives', host: 'localhost', address: '127.0.0.2', want: 'localhost' },
  { name: 'an address of this host', host: '', address: '127.0.0.2', want: '127.0.0.2' },
  { name: 'loopback for a public address on no interface', host: '', address: '192.0.2.210', want: '127.0.0.1' },
  { name: 'loopback for a foreign IPv6 address', host: '', address: '2001:db8::1', want: '127.0.0.1' },
  { name: 'loopback for a DNS name', host: '', address: '127.example.com', want: '127.0.0.1' },
  { name: 'loopback for no address', host: '', address: '', want: '127.0.0.1' },
])('probes $name', ({ host, address, want }) => {
  expect(endpointOf({ host, port: 'http' }, { address, ports: { http: 80 } })).toEqual({ host: want, port: 80 });
});
