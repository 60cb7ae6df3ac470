import { constants, createSecureServer } from 'node:http2';
import { text } from 'node:stream/consumers';
import { expect, it } from 'vitest';
import { listen, run, selfSigned } from '../test/helpers.ts';

const identity = selfSigned();
const serve = (respond, options = {}) => listen(createSecureServer({ ...identity, ...options }, respond));

it.each(['kubelet', 'istio', 'consul'])('passes a server that speaks only HTTP/2, as %s', async (dialect) => {
  const port = await serve((_, response) => response.end('fine'));
  const outcome = await run({ httpGet: { port, scheme: 'HTTPS' }, dialect, consul: { tlsSkipVerify: true } });
  expect(outcome).toEqual({ status: 'passing', message: 'HTTP 200' });
});

it('sends the method, headers and body, follows a redirect, and shows the reason', async () => {
  const seen = [];
  const port = await serve(async (request, response) => {
    const { method, url, authority, headers, socket } = request;
    seen.push([method, url, authority, socket.servername, headers['x-tag'], await text(request)].join(' '));
    response.writeHead(url === '/next' ? 503 : 307, { location: '/next' }).end('the queue is full');
  });
  const given = { Host: 'web.test', Connection: 'close', 'X-Tag': 'a' };
  const httpHeaders = Object.entries(given).map(([name, value]) => ({ name, value }));
  const outcome = await run({
    httpGet: { port, scheme: 'HTTPS', path: '/?a=1', httpHeaders },
    consul: { method: 'POST', body: 'é' },
  });
  expect(outcome).toEqual({ status: 'failing', message: `HTTP 503 (127.0.0.1:${port}): the queue is full` });
  expect(seen).toEqual(['POST /?a=1 web.test web.test a é', 'POST /next web.test web.test a é']);
});

it.each([
  { allowHTTP1: true, want: /^HTTP 200$/ },
  { allowHTTP1: false, want: /^HTTP\/2 failed: .*PROTOCOL_ERROR/ },
])('tries HTTP/1.1 after an error of HTTP/2, with allowHTTP1 $allowHTTP1', async ({ allowHTTP1, want }) => {
  const respond = ({ stream }, response) =>
    stream ? stream.on('error', () => {}).close(constants.NGHTTP2_PROTOCOL_ERROR) : response.end();
  const port = await serve(respond, { allowHTTP1 });
  expect((await run({ httpGet: { port, scheme: 'HTTPS' } })).message).toMatch(want);
});
