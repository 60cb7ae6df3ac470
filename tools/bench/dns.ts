import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import type { Scope } from '@muster/platform/runtime';
import { reservePort, startConsul } from '@muster/testing/lab';
import { encode } from 'dns-packet';
import pLimit from 'p-limit';
import { AgentFleet } from './agents.ts';
import { percentile, waitFor, type Benchmark } from './benchmark.ts';
import { workloadName } from './layout.ts';
import { metricOf, startNats, startService } from './processes.ts';
import { Subscriber } from './subscriber.ts';

const INSTANCES = 10_000;
/** Small, so that both sides give the same answer: all of a service's addresses, in one datagram. */
const PER_SERVICE = 10;
const IN_FLIGHT = 32;
const WARM_UP_MS = 1000;
const RATE_MS = 4000;
const LATENCY_MS = 1000;
const PATIENCE_MS = 5000;

const serviceOf = (index: number): string => `s-${Math.floor(index / PER_SERVICE)}`;
const addressOf = (index: number): string => `198.18.${index >> 8}.${index & 255}`;

type Server = (scope: Scope, port: number, instances: number) => Promise<void>;

/** A and SRV queries over UDP for every service in turn, from the same client. One server runs at a time. */
export const dns: Benchmark = async ({ scope, scale }) => {
  const services = Math.ceil((INSTANCES * scale) / PER_SERVICE);
  async function measure(start: Server): Promise<Record<'a' | 'srv' | 'p50', number>> {
    const side = scope.child();
    const port = await reservePort();
    await start(side, port, services * PER_SERVICE);
    const run = (type: 'A' | 'SRV', inFlight: number, ms: number): Promise<number[]> =>
      askDns(side, port, queriesFor(services, type), inFlight, ms);
    async function rate(type: 'A' | 'SRV'): Promise<number> {
      await run(type, IN_FLIGHT, WARM_UP_MS);
      const since = performance.now();
      const { length } = await run(type, IN_FLIGHT, RATE_MS);
      return (1000 * length) / (performance.now() - since);
    }
    const figures = { a: await rate('A'), srv: await rate('SRV'), p50: percentile(await run('A', 1, LATENCY_MS), 50) };
    await side.end();
    return figures;
  }
  const [muster, consul] = [await measure(serveMuster), await measure(serveConsul)];
  return {
    dnsQueriesPerSecond: { muster: muster.a, consul: consul.a },
    dnsSrvQueriesPerSecond: { muster: muster.srv, consul: consul.srv },
    dnsP50Ms: { muster: muster.p50, consul: consul.p50 },
  };
};

const serveMuster: Server = async (scope, port, workloads) => {
  const { url: natsUrl } = await startNats(scope);
  const services = ['registration', 'health-aggregation', 'membership'];
  await Promise.all(services.map((name) => startService(scope, name, natsUrl)));
  const subscriber = await Subscriber.start(scope, natsUrl);
  await AgentFleet.start(scope, {
    natsUrl,
    subscriber,
    workloads,
    placeOf: (index) => ({ service: serviceOf(index), address: addressOf(index), ports: { http: 8080 } }),
  });
  const server = await startService(scope, 'dns', natsUrl, '--dns-port', String(port), '--domain', 'consul');
  await waitFor('dns to know every instance', async () => (await metricOf(server, 'traffic_instances')) === workloads);
};

/** A server that answers from its own memory, which is Consul at its fastest. */
const serveConsul: Server = async (scope, port, instances) => {
  const consul = await startConsul(scope, { config: { ports: { dns: port } } });
  await pLimit(64).map(Array(instances).keys(), (index) =>
    consul.call('PUT', 'catalog/register', {
      Node: workloadName(index),
      Address: addressOf(index),
      Service: { Service: serviceOf(index), Port: 8080 },
      Check: { Name: 'ready', ServiceID: serviceOf(index), Status: 'passing' },
    }),
  );
};

export const dnsQuery = (name: string, type: 'A' | 'SRV'): Buffer =>
  encode({
    questions: [{ name, type }],
    additionals: [
      {
        name: '.',
        type: 'OPT',
        udpPayloadSize: 4096,
        extendedRcode: 0,
        ednsVersion: 0,
        flags: 0,
        flag_do: false,
        options: [],
      },
    ],
  });

const queriesFor = (services: number, type: 'A' | 'SRV'): Buffer[] =>
  Array.from({ length: services }, (_, index) => dnsQuery(`s-${index}.service.consul`, type));

/** Each client has a socket of its own, and one query in flight. Gives each query's milliseconds. */
export async function askDns(
  scope: Scope,
  port: number,
  queries: Buffer[],
  clients: number,
  ms: number,
): Promise<number[]> {
  const [samples, end] = [[] as number[], performance.now() + ms];
  let cursor = 0;
  async function client(): Promise<void> {
    const socket = createSocket({ type: 'udp4', signal: scope.signal });
    socket.connect(port, '127.0.0.1');
    await once(socket, 'connect');
    let sentAt = 0;
    const send = (): void => {
      sentAt = performance.now();
      socket.send(queries[cursor++ % queries.length] ?? '');
    };
    await new Promise((resolve, reject) => {
      setTimeout(reject, ms + PATIENCE_MS, new Error('a DNS query got no answer')).unref();
      socket.on('error', reject).on('message', (response) => {
        samples.push(performance.now() - sentAt);
        const records = response.readUInt16BE(6);
        if (records < PER_SERVICE) reject(new Error(`a DNS answer has ${records} records, not ${PER_SERVICE}`));
        else if (performance.now() < end) send();
        else socket.close(() => resolve(undefined));
      });
      send();
    });
  }
  await Promise.all(Array.from({ length: clients }, client));
  return samples;
}
