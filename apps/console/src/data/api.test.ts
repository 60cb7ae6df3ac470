import { startHttpServer } from '@muster/testing';
import { expect, it, vi } from 'vitest';
import { Api, pathOf } from './api.ts';

const { signal } = new AbortController();

it('sends its token, and reads JSON', async () => {
  const { url, requests } = await startHttpServer({ '/': { body: '{"a":1}' } });
  expect(await new Api('secret').get(url, signal)).toEqual({ a: 1 });
  expect(requests[0].headers.authorization).toBe('Bearer secret');
});

it.each([
  { answer: { status: 401, body: '{"detail":"revoked"}' }, status: 401, message: 'revoked', refusals: 1 },
  { answer: 502, status: 502, message: 'the gateway answered with the status 502', refusals: 0 },
  { answer: 'reset', status: 0, message: 'the gateway does not answer', refusals: 0 },
])(
  'announces a write that fails with $status, since it may have taken effect',
  async ({ answer, refusals, ...error }) => {
    const { url } = await startHttpServer({ '/': answer });
    const [api, onWrite, onRefusal] = [new Api(undefined), vi.fn(), vi.fn()];
    api.events.addEventListener('write', onWrite);
    api.events.addEventListener('refused', onRefusal);
    await expect(api.write('PUT', url, {})).rejects.toMatchObject(error);
    expect([onWrite.mock.calls.length, onRefusal.mock.calls.length]).toEqual([1, refusals]);
  },
);

it("keeps users' text inside one part of a path", () => {
  expect(pathOf('workloads', 'shop', '../a?b')).toBe('v1/namespaces/shop/workloads/..%2Fa%3Fb');
});
