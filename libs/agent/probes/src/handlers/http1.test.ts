import { Duplex, Readable, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect, it } from 'vitest';
import { run } from '../test/helpers.ts';
import { REFUSED, serveAnswers, TAKEN } from '../test/odd-answers.ts';
import { askHttp1 } from './http1.ts';

async function probe(answer, check = {}) {
  const { port, paths } = await serveAnswers([answer]);
  return run({ ...check, httpGet: { port, path: paths[0], ...check.httpGet } });
}

it.each(Object.entries(TAKEN))('passes on %s', async (_, answer) => {
  expect(await probe(answer)).toEqual({ status: 'passing', message: expect.stringMatching(/^HTTP 20\d$/) });
});

it.each(Object.entries(REFUSED))('fails on %s', async (_, answer) => {
  expect(await probe(answer)).toEqual({ status: 'failing', message: expect.stringContaining(answer.why) });
});

it('gives up on endless headers', async () => {
  const answer = { text: `HTTP/1.1 200 OK\r\nA: ${'x'.repeat(11 * 2 ** 20)}`, end: 'open' };
  expect((await probe(answer)).message).toContain('the headers are longer than 10 MiB');
});

it('awaits no body after HEAD', async () => {
  const answer = { text: 'HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n', end: 'open' };
  expect((await probe(answer, { consul: { method: 'HEAD' } })).status).toBe('passing');
});

it.each([
  { httpGet: { httpHeaders: [{ name: 'A', value: 'b\r\nC: d' }] }, why: 'Invalid character' },
  { httpGet: { httpHeaders: [{ name: 'A: b\r\nC', value: 'd' }] }, why: 'valid HTTP token' },
  { consul: { method: 'GET /other' }, why: 'is not an HTTP method' },
])('sends no request that would read as another: $why', async ({ why, ...check }) => {
  expect((await probe('HTTP/1.1 200 OK\r\n\r\n', check)).message).toContain(why);
});

it('reads an answer that comes a byte at a time', async () => {
  const answer =
    'HTTP/1.1 302 Found\r\nLocation: /é\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n1\r\nd\r\n0\r\n\r\n';
  const stream = Duplex.from({
    readable: Readable.from([...Buffer.from(answer)].map((byte) => Buffer.of(byte))),
    writable: new Writable({ write: (_, __, done) => done() }),
  });
  const request = { url: new URL('http://web.test'), method: 'GET', body: '', headers: new Map() };
  const { code, location, body } = await askHttp1(stream, request);
  expect([code, location, await text(body)]).toEqual([302, '/é', 'abcd']);
});
