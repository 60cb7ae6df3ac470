import { request, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { createParser } from 'eventsource-parser';
import { expect } from 'vitest';
import { onCleanup } from '@muster/testing';

/** Unlike fetch, this sends any Host header. */
function open(url, method, headers, body?) {
  return new Promise<IncomingMessage>((resolve, reject) => {
    request(url, { method, headers, agent: false }, resolve).on('error', reject).end(body);
  });
}

/** `line` is a method and a path. A body that is not text is sent as JSON. */
export async function send({ url }, line, body?, headers = {}) {
  const [method, path] = line.split(' ');
  const type = body === undefined ? {} : { 'content-type': 'application/json' };
  const bytes = typeof body === 'string' ? body : JSON.stringify(body);
  const response = await open(url + path, method, { ...type, ...headers }, bytes);
  const answer = await text(response);
  const isJson = answer !== '' && response.headers['content-type']?.includes('json');
  return { status: response.statusCode, headers: response.headers, body: isJson ? JSON.parse(answer) : answer };
}

/** Follows server-sent events until the test ends. Each has a line such as `health web-1 healthy` or `synced`. */
export async function listenTo({ url }, path, headers = {}) {
  const response = await open(url + path, 'GET', headers);
  onCleanup(() => void response.destroy());
  expect(response.headers['content-type']).toMatch(/^text\/event-stream/);
  const events = [];
  const parser = createParser({
    onEvent({ event, id, data: json }) {
      const data = JSON.parse(json);
      const line = [event, data.workload ?? data.metadata?.name, data.state ?? data.status?.state].filter(Boolean);
      events.push({ id, data, line: line.join(' ') });
    },
  });
  response.setEncoding('utf8').on('data', (chunk) => parser.feed(chunk));
  response.on('error', () => undefined);
  const lines = () => events.map(({ line }) => line);
  return {
    events,
    /** Waits for an event, and gives the lines of all up to it. */
    async until(line) {
      await expect.poll(lines).toContain(line);
      return lines().slice(0, lines().indexOf(line) + 1);
    },
  };
}

export const problem = (status, code, detail) => ({
  status,
  headers: { 'content-type': 'application/problem+json; charset=utf-8' },
  body: { type: 'about:blank', status, code, detail: expect.stringMatching(detail) },
});

/** The workloads of one namespace, so that the tests of a fleet do not meet. */
export function workloadsIn(gateway, namespace) {
  const path = `/v1/namespaces/${namespace}/workloads`;
  const stateOf = async (name) => (await send(gateway, `GET ${path}/${name}`)).body.status?.state;
  return {
    path,
    /** Returns once the workload is healthy. */
    async add(name, spec = {}, labels = {}) {
      const body = { metadata: { labels }, spec: { service: 'web', address: '192.0.2.1', ...spec } };
      await expect.poll(async () => (await send(gateway, `PUT ${path}/${name}`, body)).status).toBeLessThan(300);
      await expect.poll(() => stateOf(name)).toBe('healthy');
    },
    /** Returns once the gateway has the health event. */
    async remove(name) {
      await send(gateway, `DELETE ${path}/${name}`);
      const health = `GET /v1/health?namespace=${namespace}&workload=${name}`;
      await expect.poll(async () => (await send(gateway, health)).body.items).toEqual([]);
    },
    set: (name, status) => send(gateway, `PUT ${path}/${name}/checks/deploy`, { status }),
    stateOf,
  };
}
