import { expect, it } from 'vitest';
import { endpointOf } from './target.ts';

it.each([
  { name: 'the host that the check gives', host: 'localhost', address: '192.0.2.1', want: 'localhost' },
  { name: "another host's address", address: '192.0.2.210', want: '192.0.2.210' },
  { name: 'an IPv6 address', address: '2001:db8::1', want: '2001:db8::1' },
  { name: 'a DNS name', address: 'db.example.com', want: 'db.example.com' },
  { name: 'loopback for no address', address: '', want: '127.0.0.1' },
  { name: 'loopback for a socket', address: 'unix:///run/db', want: '127.0.0.1' },
  { name: 'for Istio, an address of this host', dialect: 'istio', address: '127.0.0.2', want: '127.0.0.2' },
  { name: 'for Istio, loopback behind NAT', dialect: 'istio', address: '192.0.2.210', want: '127.0.0.1' },
  { name: 'for Consul, loopback for a DNS name', dialect: 'consul', address: '127.example.com', want: '127.0.0.1' },
])('probes $name', ({ host = '', address, dialect = 'kubelet', want }) => {
  expect(endpointOf({ host, port: 'http' }, { address, ports: { http: 80 } }, dialect)).toEqual({
    host: want,
    port: 80,
  });
});
