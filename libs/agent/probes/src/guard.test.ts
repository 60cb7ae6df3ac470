import { startHttpServer } from '@muster/testing';
import { expect, it } from 'vitest';
import { run } from './test/helpers.ts';

const only = (allowed) => (ip) => (ip === allowed ? undefined : `not ${ip}`);

it.each([
  { name: 'an address', check: (port) => ({ httpGet: { port, host: '127.0.0.1' } }) },
  { name: 'a name', check: (port) => ({ httpGet: { port, host: 'localhost' } }) },
  { name: 'a number that a URL takes for an address', check: (port) => ({ httpGet: { port, host: '0x7f000001' } }) },
  { name: 'a TCP port', check: (port) => ({ tcpSocket: { port, host: 'localhost' } }) },
  { name: 'a TLS port', check: (port) => ({ tls: { port, host: '127.0.0.1' } }) },
  { name: 'a gRPC port', check: (port) => ({ grpc: { port, host: '127.0.0.1' } }) },
  { name: 'a DNS server', check: (port) => ({ dns: { name: 'a.test', type: 'A', server: `127.0.0.1:${port}` } }) },
])('connects to $name only if that is allowed', async ({ check }) => {
  const server = await startHttpServer();
  const outcome = await run(check(String(server.port)), { guard: only('127.0.0.9') });
  expect([outcome, server.requests]).toEqual([
    { status: 'failing', message: expect.stringMatching(/^not (127\.0\.0\.1|::1)/) },
    [],
  ]);
});

it('follows a name to its allowed address, and no redirect beyond', async () => {
  const server = await startHttpServer({ '/away': { status: 302, headers: { location: 'http://127.0.0.9:1/' } } });
  const get = (path) =>
    run(
      { dialect: 'istio', httpGet: { port: String(server.port), host: 'localhost', path } },
      { guard: only('127.0.0.1') },
    );
  expect([await get('/'), await get('/away')]).toEqual([
    { status: 'passing', message: 'HTTP 200' },
    { status: 'failing', message: 'not 127.0.0.9 (127.0.0.9:1)' },
  ]);
});
