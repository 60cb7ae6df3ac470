// What the client does when the other end misbehaves. apps/e2e covers it against a real gateway.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, expect, it } from 'vitest';
import { kinds } from '@muster/contracts';
import { onCleanup, startHttpServer } from '@muster/testing';
import { Client } from './client.ts';

const web = { namespace: 'default', name: 'web-1' };
const problem = (status: number, fields: object) => ({ status, body: JSON.stringify(fields) });

describe('a request', () => {
  it("has the token and the URL's path, and keeps a name to one segment", async () => {
    const server = await startHttpServer();
    server.answerAll(204);
    const client = new Client({ url: `${server.url}/muster/`, token: 'secret\n' });
    await client.delete(kinds.Workload, { ...web, name: 'a/b?c' }, { manager: 'x y', takeOver: false });
    expect(server.requests).toMatchObject([
      {
        url: '/muster/v1/namespaces/default/workloads/a%2Fb%3Fc?manager=x+y',
        headers: { authorization: 'Bearer secret' },
      },
    ]);
    await expect(client.removeCheck(web, '..')).rejects.toThrow('".." is not a name');
  });

  it.each([
    {
      name: 'a problem',
      answer: problem(409, { code: 'conflict', detail: 'taken' }),
      code: 'conflict',
      want: /^taken$/,
    },
    {
      name: 'a problem with fields',
      answer: problem(400, { code: 'invalid', detail: 'wrong', errors: [{ field: 'spec.x', message: 'is odd' }] }),
      code: 'invalid',
      want: /^wrong\n {2}spec.x: is odd$/,
    },
    { name: "a proxy's error", answer: 502, code: 'unavailable', want: /is not available: HTTP 502/ },
    { name: "another server's error", answer: 404, code: 'invalid', want: /HTTP 404, not as a Muster gateway would/ },
    { name: 'a web page', answer: { body: '<html>' }, code: 'unavailable', want: /not as a Muster gateway would/ },
    { name: 'a broken connection', answer: 'reset', code: 'unavailable', want: /closed the connection/ },
  ])('fails in plain words on $name', async ({ answer, code, want }) => {
    const server = await startHttpServer();
    server.answerAll(answer);
    const client = new Client({ url: server.url });
    const failure = { name: 'MusterError', code, message: expect.stringMatching(want) };
    await expect(client.health()).rejects.toMatchObject(failure);
    await expect(client.get(kinds.Workload, web)).rejects.toMatchObject(failure);
    await expect(client.setCheck(web, 'up', { status: 'passing' })).rejects.toMatchObject(failure);
    await expect(client.watch().next()).rejects.toMatchObject(failure);
  });

  it('gives up on a server that never answers', async () => {
    const server = await startHttpServer({ '/v1/health': 'hang' });
    await expect(new Client({ url: server.url, timeoutMs: 50 }).health()).rejects.toThrow('not answered for 50ms');
  });
});

/** Serves one script for each connection, and keeps the cursors that it was given. */
async function startStreams(scripts) {
  const cursors: unknown[] = [];
  const server = createServer((request, response) => {
    const { status = 200, body = '', stayOpen = false } = scripts[cursors.length] ?? { stayOpen: true };
    cursors.push(request.headers['last-event-id']);
    response.writeHead(status, { 'content-type': 'text/event-stream' }).write(body);
    if (!stayOpen) response.end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onCleanup(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, cursors };
}

const frame = (event: string, id?: string, data: unknown = {}) =>
  `event: ${event}\n${id === undefined ? '' : `id: ${id}\n`}data: ${JSON.stringify(data)}\n\n`;

async function signalsUntilLast(client: Client) {
  const controller = new AbortController();
  const seen = [];
  for await (const signal of client.watch({}, { signal: controller.signal })) {
    seen.push(signal.item ?? signal.type);
    if (signal.item === 'last') controller.abort();
  }
  return seen;
}

describe('a watch', () => {
  const last = { body: frame('health', '9', 'last'), stayOpen: true };

  it.each([
    {
      name: 'resumes after the last whole event, through failed tries',
      scripts: [
        { body: `${frame('synced', '1')}${frame('health', '2', 'a')}event: health\nid: 3\nda` },
        { status: 503 },
        last,
      ],
      cursors: [undefined, '2', '2'],
      want: ['synced', 'a', 'disconnected', 'reconnected', 'last'],
    },
    {
      name: 'starts over if the snapshot was cut off',
      scripts: [{ body: frame('health', undefined, 'a') }, last],
      cursors: [undefined, undefined],
      want: ['a', 'disconnected', 'reconnected', 'reset', 'last'],
    },
    {
      name: 'forgets its cursor on a reset',
      scripts: [{ body: frame('synced', '1') + frame('reset') }, last],
      cursors: [undefined, undefined],
      want: ['synced', 'reset', 'disconnected', 'reconnected', 'reset', 'last'],
    },
    {
      name: 'skips comments and events that it does not know',
      scripts: [{ ...last, body: `: keep-alive\n\n${frame('novel')}${last.body}` }],
      cursors: [undefined],
      want: ['last'],
    },
  ])('$name', async ({ scripts, cursors, want }) => {
    const server = await startStreams(scripts);
    expect(await signalsUntilLast(new Client({ url: server.url }))).toEqual(want);
    expect(server.cursors).toEqual(cursors);
  });

  it('reconnects when the connection falls silent', async () => {
    const server = await startStreams([{ body: frame('synced', '1'), stayOpen: true }, last]);
    const seen = await signalsUntilLast(new Client({ url: server.url, silenceMs: 500 }));
    expect(seen).toEqual(['synced', 'disconnected', 'reconnected', 'last']);
  });

  it('ends if it is refused when it reconnects', async () => {
    const server = await startStreams([
      { body: frame('synced', '1') },
      problem(403, { code: 'forbidden', detail: 'no' }),
    ]);
    await expect(signalsUntilLast(new Client({ url: server.url }))).rejects.toMatchObject({ code: 'forbidden' });
  });
});
