import { startHttpServer } from '@muster/testing';
import { expect, it } from 'vitest';
import { post } from './post.ts';
import { signatureHeaders } from './sign.ts';

const send = (url, timeout = '') =>
  post({ url, secret: 'a secret', timeout }, { id: 'id-1', body: {} }, new AbortController().signal);

it('signs the example of the Standard Webhooks libraries as they do', () => {
  const secret = 'whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw';
  expect(
    signatureHeaders('msg_p5jXN8AQM9LWM0D4loKWxJek', '{"test": 2432232314}', secret, 1614265330_000),
  ).toMatchObject({
    'webhook-timestamp': '1614265330',
    'webhook-signature': 'v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=',
  });
});

it.each([
  [202, 'accepted'],
  [302, 'refused'],
  [404, 'refused'],
  [429, 'retry'],
  [503, 'retry'],
])('takes HTTP %i for %s', async (status, outcome) => {
  const server = await startHttpServer({
    '/': { status, body: 'x'.repeat(5000), headers: { location: '/elsewhere' } },
  });
  expect(await send(server.url)).toEqual({ outcome, status, message: `HTTP ${status}`, answer: 'x'.repeat(1024) });
  expect(server.requests).toMatchObject([
    { method: 'POST', headers: { 'idempotency-key': 'id-1', 'webhook-id': 'id-1' } },
  ]);
});

it("says why it got no answer, without the URL's path", async () => {
  const server = await startHttpServer({ '/token': 'hang' });
  const host = `127.0.0.1:${server.port}`;
  expect((await send(`${server.url}/token`, '50ms')).message).toBe(`cannot reach ${host}: no answer in 50ms`);
  await server.stop();
  expect(await send(`${server.url}/token`)).toMatchObject({
    outcome: 'retry',
    message: `cannot reach ${host}: ECONNREFUSED`,
  });
});
