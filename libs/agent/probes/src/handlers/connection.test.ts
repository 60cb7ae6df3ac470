import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createPlainHttp2Server, createSecureServer } from 'node:http2';
import { createServer as createHttpsServer } from 'node:https';
import { expect, it } from 'vitest';
import { listen, run, selfSigned } from '../test/helpers.ts';

const identity = selfSigned();
const answer = (_, response) => response.end('fine');
const serving = (_, response) => {
  response.addTrailers({ 'grpc-status': '0' });
  response.end(Buffer.of(0, 0, 0, 0, 2, 8, 1));
};
const http = (port) => ({ httpGet: { port } });
const https = (port) => ({ httpGet: { port, scheme: 'HTTPS' } });
const tcp = (port) => ({ tcpSocket: { port } });

/** The kernel's sockets from or to a port of 127.0.0.1, each as its two ends. */
function socketsOn(port) {
  const end = `0100007F:${Number(port).toString(16).toUpperCase().padStart(4, '0')}`;
  const all = readFileSync('/proc/net/tcp', 'utf8').match(/\w{8}:\w{4} \w{8}:\w{4}/g);
  return all.filter((ends) => ends.includes(end));
}

it.runIf(process.platform === 'linux').each([
  { name: 'TCP', server: () => createServer(), check: tcp },
  { name: 'TLS', server: () => createHttpsServer(identity), check: tcp, consul: { useTls: true } },
  { name: 'HTTP', server: () => createServer(answer), check: http },
  { name: 'HTTPS', server: () => createHttpsServer(identity, answer), check: https },
  { name: 'HTTP/2', server: () => createSecureServer(identity, answer), check: https },
  { name: 'gRPC', server: () => createPlainHttp2Server(serving), check: (port) => ({ grpc: { port } }) },
  {
    name: 'a refused certificate',
    server: () => createHttpsServer(identity),
    check: https,
    dialect: 'consul',
    want: 'failing',
  },
])('leaves no socket at either end after $name', async ({ server, check, consul, dialect, want = 'passing' }) => {
  const port = await listen(server());
  const before = socketsOn(port);
  expect((await run({ ...check(port), consul, dialect })).status).toBe(want);
  // TIME-WAIT lasts a minute.
  await expect.poll(() => socketsOn(port).filter((ends) => !before.includes(ends)), { timeout: 20_000 }).toEqual([]);
});
