import { connect } from 'node:net';
import { join } from 'node:path';
import {
  agentCalls,
  Claim,
  clientName,
  ConsulRead,
  Hello,
  PROBER,
  proberCalls,
  Report,
  type Call,
} from '@muster/contracts';
import { messageOf, SECOND } from '@muster/contracts/core';
import { Bus, call } from '@muster/platform/nats';
import { Host, type Scope } from '@muster/platform/runtime';
import { reservePort } from '@muster/testing/lab';
import pLimit from 'p-limit';
import { megabytesOf } from '../../usage.ts';
import { waitFor, type Benchmark, type Figures } from '../benchmark.ts';
import { range } from '../interfaces/stage.ts';
import { runMuster, scratchDir, startNats } from '../processes.ts';
import { endpointsOf } from '../xds.ts';
import { overAdmission } from './admission.ts';
import { HEAP_CAP, MIB } from './files.ts';

const SERVICES = 'registration,health-aggregation,incidents,gateway,dns,consul-api,xds';
const WORKLOAD = '/v1/namespaces/default/workloads/web';

type Ports = Readonly<Record<'gateway' | 'dns' | 'consul' | 'xds' | 'agent', number>>;

interface Row {
  /** Words of the refusal. */
  readonly words: string;
  /** Gives the answer, or throws it. */
  readonly send: (index: number) => Promise<unknown>;
  /** For a limit that only several requests pass: how many to send, and how many of them at a time. */
  readonly flood?: readonly [count: number, inFlight: number];
}

async function ask(port: number, line: string, body?: unknown): Promise<string> {
  const [method, path] = line.split(' ');
  const headers = { 'content-type': 'application/json' };
  const response = await fetch(`http://127.0.0.1:${port}${path}`, { method, headers, body: JSON.stringify(body) });
  return response.headers.get('content-type')?.startsWith('text/event-stream') ? '' : response.text();
}

async function overDns(port: number, query: Buffer): Promise<string> {
  const socket = connect(port, '127.0.0.1').on('error', () => undefined);
  socket.resume().write(query);
  await new Promise((resolve) => socket.on('close', resolve));
  return 'dropped';
}

async function overXds(scope: Scope, port: number, names: readonly string[]): Promise<string> {
  const { openXds } = await import('@muster/testing/xds');
  const stream = openXds(scope, `127.0.0.1:${port}`, () => undefined);
  stream.request({ ...endpointsOf(''), resource_names: names });
  return (await stream.ended).details;
}

async function rowsFor(scope: Scope, url: string, ports: Ports): Promise<Record<string, Row>> {
  const host = new Host('error');
  scope.defer(() => host.scope.end());
  function from<Request, Reply>(name: string, definition: Call<Request, Reply>, make: (index: number) => Request) {
    const identity = { namespace: definition.family === 'agent' ? 'default' : '', name };
    const bus = new Bus(host.context(name), { url, identity });
    return (index: number) => bus.whenConnected(scope.signal).then(() => call(bus, definition, make(index)));
  }
  const claims = (count: number, annotations = {}): Claim[] =>
    range(count).map((index) => Claim.create({ name: `w-${index}`, annotations }));
  const hello = (name: string, claims: readonly Claim[]): Row['send'] =>
    from(name, agentCalls.hello, () => Hello.create({ instance: name, claims }));
  const report = (name: string, count: number): Row['send'] =>
    from(name, agentCalls.report, () => Report.create({ workloads: claims(count) }));
  // Each waits for the service to come to a place in the store that does not exist.
  const { session } = await from('early', agentCalls.hello, () => Hello.create({}))(0);
  const early = from('early', agentCalls.report, () => Report.create({ session, position: 2 ** 40 }));
  const gateway = (line: string, body?: unknown): Promise<string> => ask(ports.gateway, line, body);
  const { headers } = await fetch(`http://127.0.0.1:${ports.consul}/v1/health/service/a`);
  const blockingRead = `/v1/health/service/a?index=${headers.get('x-consul-index') ?? ''}`;
  const filter = encodeURIComponent(`Service.ID matches "${'a{1000}'.repeat(500)}"`);

  return {
    body: { words: 'within 1 MiB', send: () => gateway(`PUT ${WORKLOAD}`, 'x'.repeat(MIB)) },
    bulkItems: { words: '1000', send: () => gateway('POST /v1/apply', { items: range(100_000) }) },
    addedChecks: {
      words: '64 added checks',
      send: (index) => gateway(`PUT ${WORKLOAD}/checks/c-${index}`, { status: 'passing', role: 'advisory' }),
      flood: [65, 1],
    },
    steps: { words: 'within 400', send: () => gateway('GET /v1/availability?service=web&since=9000h&step=1h') },
    streams: { words: 'event streams, which is its limit', send: () => gateway('GET /v1/events'), flood: [2, 1] },
    subscriptions: {
      words: 'subscriptions, which is the limit',
      send: (index) => gateway(`PUT /v1/subscriptions/s-${index}`, {}),
      flood: [2, 1],
    },
    consulFilter: { words: '20000 steps', send: () => ask(ports.consul, `GET /v1/health/service/a?filter=${filter}`) },
    dnsQuery: { words: 'dropped', send: () => overDns(ports.dns, Buffer.alloc(65_537, 0xff)) },
    dnsClients: { words: 'dropped', send: () => overDns(ports.dns, Buffer.alloc(1)), flood: [513, 513] },
    xdsNames: { words: 'at most 10000', send: () => overXds(scope, ports.xds, range(100_000).map(String)) },
    probers: {
      words: '256 probers',
      send: from(clientName(PROBER, 'here'), proberCalls.heartbeat, (index) => ({ replica: `r-${index}` })),
      flood: [257, 16],
    },
    helloWorkloads: { words: 'at most 1000 workloads', send: hello('crowded', claims(50_000)) },
    helloBytes: { words: 'at most 768 KiB', send: hello('wordy', claims(9, { a: 'x'.repeat(100_000) })) },
    helloRate: { words: '10 hellos a second', send: hello('eager', []), flood: [200, 1] },
    hellosUnderWay: { words: '4 hellos under way', send: hello('hasty', []), flood: [20, 20] },
    reportWorkloads: { words: 'at most 1000 workloads', send: report('long', 50_000) },
    reportsUnderWay: { words: '4 reports under way', send: early, flood: [5, 5] },
    reportRate: { words: '1000 reports a second', send: report('flapping', 1000), flood: [20, 1] },
    agentBody: { words: 'too large', send: () => ask(ports.agent, 'PUT /v1/agent/service/register', 'x'.repeat(MIB)) },
    consulReads: {
      words: '1000 reads under way',
      send: from('reader', agentCalls.readConsul, () => ConsulRead.create({ url: blockingRead, waitMs: 5000 })),
      flood: [1001, 1001],
    },
  };
}

/** Of the first request that is refused. */
function secondsToRefuse({ words, send, flood: [count, inFlight] = [1, 1] }: Row): Promise<number> {
  return new Promise((resolve, reject) => {
    const time = async (index: number): Promise<string> => {
      const start = performance.now();
      const answer = String(await send(index).catch(messageOf));
      if (answer.includes(words)) resolve((performance.now() - start) / SECOND);
      return answer.slice(0, 500);
    };
    const fail = (answers: readonly string[]): void =>
      reject(new Error(`nothing was refused with "${words}": ${answers.at(-1) ?? ''}`));
    void pLimit(inFlight).map(range(count), time).then(fail);
  });
}

/** The services share one process and one cap, and an agent has its own. */
export const refusedRequests: Benchmark = async ({ scope }) => {
  const { url } = await startNats(scope);
  const [gateway = 0, dns = 0, consul = 0, xds = 0, agent = 0] = await Promise.all(range(5).map(() => reservePort()));
  const start = (line: string, ...more: string[]): number =>
    runMuster(scope, [...line.split(' '), ...more, '--nats-url', url, '--log-level', 'error'], console.error, {
      ...process.env,
      NODE_OPTIONS: HEAP_CAP,
    });
  const ports = `--port ${gateway} --dns-port ${dns} --consul-port ${consul} --xds-port ${xds}`;
  const servicesPid = start(`serve ${SERVICES} ${ports} --max-streams 1 --max-subscriptions 1`);
  const agentPid = start(`agent --port 0 --consul-api ${agent} --data-dir`, join(await scratchDir(scope), 'data'));
  const answers = (words: string, ...request: Parameters<typeof ask>): Promise<void> =>
    waitFor(request[1], async () => (await ask(...request).catch(messageOf)).includes(words), { limitMs: 30_000 });
  await answers('"uid"', gateway, `PUT ${WORKLOAD}`, { spec: { service: 'web', address: '192.0.2.1' } });
  await answers('"state"', gateway, 'GET /v1/health');
  await answers('"service"', gateway, 'GET /v1/availability?service=web');
  await answers('[]', agent, 'GET /v1/health/service/a');

  const figures: Record<string, Figures> = {};
  const rows = await rowsFor(scope, url, { gateway, dns, consul, xds, agent });
  const admissionBody = { words: 'larger than', send: await overAdmission(scope, start) };
  for (const [name, row] of Object.entries({ ...rows, admissionBody }))
    figures[`${name}Seconds`] = { muster: await secondsToRefuse(row) };
  const peakOf = (pid: number): Figures => ({ muster: megabytesOf(pid, 'VmHWM') });
  return { ...figures, servicesMb: peakOf(servicesPid), agentMb: peakOf(agentPid) };
};
