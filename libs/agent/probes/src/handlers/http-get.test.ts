import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { fakeClock } from '@muster/testing';
import { expect, it } from 'vitest';
import { listen, run, selfSigned } from '../test/helpers.ts';

async function serve(respond = (_, response) => response.end()) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request);
    respond(request, response);
  });
  return { port: await listen(server), requests };
}
const redirectTo = (location) => (_, response) => response.writeHead(302, { location }).end();

it.each([
  { code: 200, kubelet: 'passing', istio: 'passing' },
  { code: 299, kubelet: 'passing', istio: 'passing' },
  { code: 300, kubelet: 'warning', istio: 'passing' },
  { code: 302, kubelet: 'warning', istio: 'passing' },
  { code: 399, kubelet: 'warning', istio: 'passing' },
  { code: 400, kubelet: 'failing', istio: 'failing' },
  { code: 503, kubelet: 'failing', istio: 'failing' },
])('takes $code as $kubelet, and for Istio as $istio', async ({ code, kubelet, istio }) => {
  const { port } = await serve((_, response) => response.writeHead(code).end('the\nbody'));
  const told = (status) => ({
    status,
    message: `HTTP ${code}${status === 'passing' ? '' : ` (127.0.0.1:${port}): the body`}`,
  });
  expect(await run({ httpGet: { port } })).toEqual(told(kubelet));
  expect(await run({ httpGet: { port }, dialect: 'istio' })).toEqual(told(istio));
});

it.each([
  { path: '', want: '/' },
  { path: 'healthz', want: '/healthz' },
  { path: '/ready?full=1', want: '/ready?full=1' },
  { path: '//other/path', want: '//other/path' },
])('asks for $want when the path is "$path"', async ({ path, want }) => {
  const { port, requests } = await serve();
  await run({ httpGet: { port: 'http', path } }, { ports: { http: Number(port) } });
  expect(requests.map(({ method, url }) => `${method} ${url}`)).toEqual([`GET ${want}`]);
});

it("sends each dialect's headers, on a new connection each time", async () => {
  const { port, requests } = await serve();
  await run({ httpGet: { port } });
  await run({ httpGet: { port }, dialect: 'istio' });
  const common = { host: `127.0.0.1:${port}`, connection: 'close' };
  expect(requests.map(({ headers }) => headers)).toEqual([
    { ...common, 'user-agent': expect.stringMatching(/^kube-probe\/\d+\.\d+$/), accept: '*/*' },
    { ...common, 'user-agent': 'istio-probe/1.0' },
  ]);
  expect(requests[0].socket).not.toBe(requests[1].socket);
});

it('lets headers replace, remove and repeat, and Host leaves the address alone', async () => {
  const { port, requests } = await serve();
  const given = { 'USER-AGENT': 'mine', Accept: '', 'X-Tag': 'a', 'x-tag': 'b', Host: 'web.example' };
  await run({ httpGet: { port, httpHeaders: Object.entries(given).map(([name, value]) => ({ name, value })) } });
  expect({ ...requests[0].headersDistinct }).toEqual({
    'user-agent': ['mine'],
    'x-tag': ['a', 'b'],
    host: ['web.example'],
    connection: ['close'],
  });
});

it('follows a redirect to another port of the same host', async () => {
  const end = await serve((_, response) => response.writeHead(500).end());
  const { port } = await serve(redirectTo(`http://127.0.0.1:${end.port}/`));
  expect(await run({ httpGet: { port } })).toEqual({ status: 'failing', message: `HTTP 500 (127.0.0.1:${end.port})` });
});

it('warns of a redirect to another host, which Istio follows without credentials', async () => {
  const other = await serve();
  const { port } = await serve(redirectTo(`http://localhost:${other.port}/`));
  const httpGet = { port, httpHeaders: [{ name: 'Authorization', value: 'secret' }] };
  expect(await run({ httpGet })).toEqual({
    status: 'warning',
    message: `HTTP 302 to another host (127.0.0.1:${port})`,
  });
  expect(other.requests).toEqual([]);
  expect(await run({ httpGet, dialect: 'istio' })).toEqual({ status: 'passing', message: 'HTTP 200' });
  expect(other.requests[0].headers.authorization).toBeUndefined();
});

it('fails at the tenth redirect in a row', async () => {
  const { port, requests } = await serve(redirectTo('/again'));
  expect(await run({ httpGet: { port } })).toEqual({
    status: 'failing',
    message: `too many redirects (127.0.0.1:${port})`,
  });
  expect(requests).toHaveLength(10);
});

it.each([
  { name: 'only the start of a long body', body: 'x'.repeat(5000), want: `: ${'x'.repeat(200)}` },
  { name: 'nothing of a binary body', body: Buffer.from([31, 139, 8, 0]), want: '' },
  { name: 'no credential that the body quotes', body: 'bad token s3cret', want: ': bad token (hidden)' },
])('shows $name', async ({ body, want }) => {
  const { port } = await serve((_, response) => response.writeHead(401).end(body));
  const { message } = await run({
    httpGet: { port, httpHeaders: [{ name: 'Authorization', value: 'Bearer s3cret' }] },
  });
  expect(message).toBe(`HTTP 401 (127.0.0.1:${port})${want}`);
});

it('stops reading an endless body', async () => {
  const { port } = await serve((_, response) => response.write(Buffer.alloc(20_000)));
  expect((await run({ httpGet: { port } })).status).toBe('passing');
});

it.each([
  { name: 'headers', respond: () => {} },
  { name: 'body', respond: (_, response) => response.write('a start') },
])('times out waiting for the $name, and hangs up', async ({ respond }) => {
  const { port, requests } = await serve(respond);
  const outcome = await run({ httpGet: { port }, timeoutSeconds: 0.2 });
  expect(outcome).toEqual({ status: 'failing', message: `timed out after 200ms (127.0.0.1:${port})` });
  await expect.poll(() => requests.every(({ socket }) => socket.destroyed)).toBe(true);
});

it.each(['istio', 'consul'])('lets the status stand if the body outlasts the timeout, as %s', async (dialect) => {
  const { port, requests } = await serve((_, response) => response.write('a start'));
  const clock = fakeClock();
  const outcome = run({ httpGet: { port }, dialect, timeoutSeconds: 1 }, { clock });
  await expect.poll(() => requests).toHaveLength(1);
  // What was sent before another exchange has been read by its end.
  await run({ httpGet: { port: (await serve()).port } });
  await clock.advance(1000);
  expect(await outcome).toEqual({ status: 'passing', message: 'HTTP 200' });
});

it.each(['kubelet', 'istio'])('accepts a self-signed certificate in the %s dialect', async (dialect) => {
  const port = await listen(createSecureServer(selfSigned(), (_, response) => response.end()));
  expect((await run({ httpGet: { port, scheme: 'HTTPS' }, dialect })).status).toBe('passing');
});
