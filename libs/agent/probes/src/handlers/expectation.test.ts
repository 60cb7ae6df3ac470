import { createServer } from 'node:http';
import { startHttpServer } from '@muster/testing';
import { expect, it } from 'vitest';
import { listen, run } from '../test/helpers.ts';

const body = '\uFEFF{"status":"UP","checks":{"db":{"status":"DOWN"},"a.b":{"ok":true}},"items":[{"n":1}]}';

it.each([
  { expect: { status: [200, 204] }, status: 204, want: 'passing HTTP 204' },
  { expect: { status: [401] }, status: 401, want: 'passing HTTP 401' },
  { expect: { status: [302] }, status: 302, want: 'passing HTTP 302' },
  { expect: { status: [204] }, want: 'failing HTTP 200 (' },
  { expect: { body: 'UP' }, status: 302, want: 'failing HTTP 302 to another host' },
  { expect: { body: 'UP' }, status: 503, want: 'failing HTTP 503 (' },
  { expect: { body: '"UP"' }, want: 'passing' },
  { expect: { body: 'ready' }, want: /^failing HTTP 200, but the body lacks "ready" \(.*\): {"status":"UP"/ },
  { expect: { json: { status: 'UP', 'checks.a.b.ok': 'true', 'items.0.n': '1' } }, want: 'passing' },
  {
    expect: { json: { 'checks.db.status': 'UP' } },
    want: 'failing HTTP 200, but checks.db.status is "DOWN", not "UP"',
  },
  { expect: { json: { checks: 'UP' } }, want: 'checks is an object, not "UP"' },
  { expect: { json: { 'status.length': '2' } }, want: 'the body has no status.length' },
  { expect: { json: { constructor: 'x' } }, want: 'the body has no constructor' },
  { expect: { json: { status: 'UP' } }, body: '<html>', want: 'the body is not JSON' },
])('expecting $expect of HTTP $status gives $want', async ({ expect: wanted, want, ...answer }) => {
  const { port } = await startHttpServer({ '/': { body, headers: { location: 'http://localhost:1/' }, ...answer } });
  const { status, message } = await run({ httpGet: { port: String(port), expect: wanted } });
  expect(`${status} ${message}`).toMatch(want);
});

it('stops reading a body without end', async () => {
  const server = createServer((_request, response) => {
    const pour = () => response.write(Buffer.alloc(65_536, 'x'), (error) => error || pour());
    pour();
  });
  const { message } = await run({ httpGet: { port: await listen(server), expect: { body: 'UP' } } });
  expect(message).toContain('the first MiB of the body lacks "UP"');
});

it('gives up on a body that drips, in any dialect', async () => {
  const port = await listen(createServer((_request, response) => response.write('U')));
  const outcome = await run({ dialect: 'istio', timeoutSeconds: 0.1, httpGet: { port, expect: { body: 'UP' } } });
  expect(outcome).toMatchObject({ status: 'failing', message: expect.stringContaining('timed out after 100ms') });
});
