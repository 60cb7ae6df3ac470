import { createServer } from 'node:http';
import { metricIn, startHttpServer, testContext } from '@muster/testing';
import { describe, expect, it } from 'vitest';
import { Host } from './host.ts';
import { listen, listenForEndpoints } from './listen.ts';

async function serve(context = testContext()) {
  const url = await listenForEndpoints(context, { host: '127.0.0.1', port: 0 }, 0);
  const get = async (path) => {
    const response = await fetch(url + path);
    return { status: response.status, body: await response.text() };
  };
  return { ...context, url, get };
}

describe('health endpoints', () => {
  it('answer ok as plain text, and give an empty group the check ping', async () => {
    const { url, get } = await serve();
    const { headers } = await fetch(`${url}/healthz`);
    expect(headers.get('content-type')).toBe('text/plain; charset=utf-8');
    expect(headers.get('x-content-type-options')).toBe('nosniff');
    expect(await get('/healthz')).toEqual({ status: 200, body: 'ok' });
    expect(await get('/healthz?verbose=false')).toEqual({ status: 200, body: '[+]ping ok\nhealthz check passed\n' });
  });

  it('can be live and not ready, and run every check on each request', async () => {
    const { get, readyWhen } = await serve();
    let runs = 0;
    readyWhen('has-synced', () => 'not synced');
    readyWhen('counted', () => void runs++);
    await get('/healthz/ready');
    expect(await get('/healthz/ready')).toEqual({
      status: 500,
      body: '[+]shutdown ok\n[-]has-synced failed: reason withheld\n[+]counted ok\nhealthz check failed\n',
    });
    expect(runs).toBe(2);
    expect((await get('/healthz')).status).toBe(200);
  });

  it('serve each check alone, with its reason and whatever the query', async () => {
    const { get, readyWhen, liveWhen } = await serve();
    readyWhen('has-synced', () => 'not synced');
    liveWhen('loop', () => undefined);
    expect(await get('/healthz/ready/has-synced?exclude=has-synced')).toEqual({
      status: 500,
      body: 'internal server error: not synced\n',
    });
    expect(await get('/healthz/loop?verbose')).toEqual({ status: 200, body: 'ok' });
    expect((await get('/healthz/has-synced')).status).toBe(404);
  });

  it('skip excluded checks, and warn of unknown ones', async () => {
    const { get, liveWhen } = await serve();
    for (const name of ['a', 'b']) liveWhen(name, () => 'broken');
    expect((await get('/healthz?exclude=a,b')).status).toBe(500);
    expect(await get('/healthz?exclude=a&exclude=b&exclude=c&verbose')).toEqual({
      status: 200,
      body: '[+]a excluded: ok\n[+]b excluded: ok\nwarn: no check to exclude is named "c"\nhealthz check passed\n',
    });
  });

  it('take a check that throws, as when its component does not exist yet, for a failure', async () => {
    const { get, readyWhen } = await serve();
    readyWhen('early', () => Promise.reject(new Error('no router yet')));
    expect(await get('/healthz/ready/early')).toEqual({ status: 500, body: 'internal server error: no router yet\n' });
  });

  it('turn unready and stay live while the process stops', async () => {
    const { get, scope } = await serve();
    const seen = [];
    scope.defer(async () => seen.push((await get('/healthz/ready')).status, (await get('/healthz')).status));
    await scope.end();
    expect(seen).toEqual([500, 200]);
  });
});

it('keeps the metrics of two components in one process apart', async () => {
  const host = new Host('silent');
  for (const name of ['a', 'b']) host.context(name).metrics.counter('things_total', 'Things').inc();
  const text = await host.endpoints.registry.render();
  expect(text).toContain('muster_things_total{component="b"} 1');
  expect(metricIn(text, 'muster_things_total')).toBe(2);
});

describe('a port in use', () => {
  it('is named in plain words', async () => {
    const { port } = await startHttpServer();
    await expect(listen(createServer(), { host: '127.0.0.1', port })).rejects.toThrow(
      `port ${port} on 127.0.0.1 is already in use; stop what is using it, or choose another with --port`,
    );
  });

  it('gives way to a free one if nobody asked for it', async () => {
    const taken = await startHttpServer();
    const url = await listenForEndpoints(testContext(), { host: '127.0.0.1', port: undefined }, taken.port);
    expect(url).not.toBe(taken.url);
    expect(await (await fetch(`${url}/healthz`)).text()).toBe('ok');
  });
});
