import { request, type IncomingHttpHeaders, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import { text } from 'node:stream/consumers';
import { HealthEvent, type Draft } from '@muster/contracts';
import { Bus } from '@muster/platform/nats';
import { createParser } from 'eventsource-parser';
import { expect } from 'vitest';
import { onCleanup } from './cleanup.ts';
import { testContext } from './context.ts';
import { storeEvents } from './journal.ts';

type Server = Readonly<{ url: string }>;
type Response = Readonly<{ status: number | undefined; headers: IncomingHttpHeaders; body: unknown }>;
type EventData = Partial<HealthEvent & { metadata: { name: string }; status: { state: string } }>;

interface Listener {
  readonly events: readonly Readonly<{ id?: string; data: EventData; line: string }>[];
  /** Waits for an event, and gives the lines of all up to it. */
  until(line: string): Promise<string[]>;
}

/** Unlike fetch, this sends any Host header. */
const open = (url: string, method = 'GET', headers: OutgoingHttpHeaders, body?: string): Promise<IncomingMessage> =>
  new Promise((resolve, reject) =>
    request(url, { method, headers, agent: false }, resolve).on('error', reject).end(body),
  );

/** `line` is a method and a path. A body that is not text is sent as JSON. */
export async function send({ url }: Server, line: string, body?: unknown, headers = {}): Promise<Response> {
  const [method, path = ''] = line.split(' ');
  const type = body === undefined ? {} : { 'content-type': 'application/json' };
  const bytes = typeof body === 'string' ? body : JSON.stringify(body);
  const response = await open(url + path, method, { ...type, ...headers }, bytes);
  const answer = await text(response);
  const isJson = answer !== '' && response.headers['content-type']?.includes('json');
  return { status: response.statusCode, headers: response.headers, body: isJson ? JSON.parse(answer) : answer };
}

/** Follows server-sent events until the test ends. Each has a line such as `health web-1 healthy` or `synced`. */
export async function listenTo({ url }: Server, path: string, headers = {}): Promise<Listener> {
  const response = await open(url + path, 'GET', headers);
  onCleanup(() => void response.destroy());
  expect(response.headers['content-type']).toMatch(/^text\/event-stream/);
  const events: Listener['events'][number][] = [];
  const parser = createParser({
    onEvent({ event, id, data: json }) {
      const data = JSON.parse(json) as EventData;
      const line = [event, data.workload ?? data.metadata?.name, data.state ?? data.status?.state].filter(Boolean);
      events.push({ id, data, line: line.join(' ') });
    },
  });
  response.setEncoding('utf8').on('data', (chunk: string) => parser.feed(chunk));
  response.on('error', () => undefined);
  const lines = (): string[] => events.map(({ line }) => line);
  return {
    events,
    async until(line) {
      await expect.poll(lines).toContain(line);
      return lines().slice(0, lines().indexOf(line) + 1);
    },
  };
}

/** What `send` gives for an error. */
export const problem = (status: number, code: string, detail: RegExp): Response => ({
  status,
  headers: { 'content-type': 'application/problem+json; charset=utf-8' },
  body: { type: 'about:blank', status, code, detail: expect.stringMatching(detail) as unknown },
});

export const range = (first: number, last: number): number[] =>
  Array.from({ length: last - first + 1 }, (_, i) => first + i);

/** The revisions of each workload, in the order given. */
export function revisionsIn(events: readonly HealthEvent[]): Record<string, number[]> {
  const revisions: Record<string, number[]> = {};
  for (const { workload, revision } of events) (revisions[workload] ??= []).push(revision);
  return revisions;
}

/** One change for each name, in order. Returns once the gateway has the last. */
type WriteEvents = (workloads: string | readonly string[], fields?: Draft<HealthEvent>) => Promise<void>;

/** Stores events as health-aggregation would, for a gateway that runs alone. */
export async function eventWriter(gateway: Server & { nats: Server }, namespace: string): Promise<WriteEvents> {
  const context = testContext();
  const bus = new Bus(context, { url: gateway.nats.url, identity: { namespace: '', name: 'test' } });
  await bus.whenConnected(context.scope.signal);
  const revisions = new Map<string, number>();
  return async (workloads, fields = {}) => {
    const usual = { namespace, service: 'web', state: 'healthy', time: new Date().toISOString() };
    const events = [workloads].flat().map((workload) => {
      const revision = (revisions.get(workload) ?? 0) + 1;
      revisions.set(workload, revision);
      return HealthEvent.create({ ...usual, workload, uid: workload, revision, ...fields });
    });
    await storeEvents(bus, events);
    const { workload, revision, state } = events.at(-1) ?? HealthEvent.create();
    await expect
      .poll(() => send(gateway, `GET /v1/health?namespace=${namespace}&workload=${workload}`))
      .toMatchObject({ body: { items: state === 'removed' ? [] : [{ revision }] } });
  };
}
