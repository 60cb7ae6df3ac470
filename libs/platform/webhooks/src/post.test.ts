import { createHmac } from 'node:crypto';
import { fakeClock, startHttpServer, testContext } from '@muster/testing';
import { expect, it } from 'vitest';
import { post } from './post.ts';
import { signatureHeaders } from './sign.ts';

const send = (url, timeout = '') =>
  post({ url, secret: 'a secret', timeout }, { id: 'id-1', body: {} }, testContext().scope);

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
  { name: 'plain text', secret: ' clé € ', key: Buffer.from(' clé € ') },
  { name: 'base64 without its padding', secret: 'whsec_a2V5cw', key: Buffer.from('keys') },
  { name: 'base64 with bits to spare', secret: 'whsec_a2V5cx==', key: Buffer.from('keys') },
])('signs with a secret of $name', ({ secret, key }) => {
  const signature = createHmac('sha256', key).update('id.1."é"').digest('base64');
  expect(signatureHeaders('id', '"é"', secret, 1999)['webhook-signature']).toBe(`v1,${signature}`);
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

it('gives up on an answer that switches protocols', async () => {
  const { url } = await startHttpServer({ '/': { status: 101, headers: { connection: 'upgrade', upgrade: 'h2c' } } });
  expect(await send(url)).toMatchObject({ outcome: 'retry', message: expect.stringContaining('switched protocols') });
});

it.each([
  ['seconds', () => '120', 120_000],
  ['a date', (now) => new Date(now + 60_000).toUTCString(), 60_000],
  ['more than a day', () => '9999999999', 86_400_000],
  ['a date that has passed', (now) => new Date(now - 60_000).toUTCString(), undefined],
  ['nonsense', () => 'soon', undefined],
])('reads a Retry-After of %s', async (_name, headerAt, waitMs) => {
  const { scope } = testContext('test', fakeClock());
  const now = scope.clock.now();
  const { url } = await startHttpServer({ '/': { status: 503, headers: { 'retry-after': headerAt(now) } } });
  const { retryAt } = await post({ url, secret: '', timeout: '' }, { id: 'id-1', body: {} }, scope);
  expect(retryAt && Math.ceil((retryAt - now) / 1000) * 1000).toBe(waitMs);
});
