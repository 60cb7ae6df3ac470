import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { SECOND } from '@muster/contracts/core';
import { megabytesOf } from '../usage.ts';
import { waitFor, type Benchmark } from './benchmark.ts';
import { runAgent, startNats, startService } from './processes.ts';

const WORKLOADS = 10;
const ROUNDS = 120;

/** The most that is ever resident of an agent with 20 checks, which run each second while some verdicts keep changing. */
export const agentMemory: Benchmark = async ({ scope, scale }) => {
  let requests = 0;
  const target = createServer(({ url }, response) => {
    const round = Math.floor(requests++ / WORKLOADS);
    response.writeHead(url === '/0' && round % 4 < 2 ? 503 : 200).end('ok');
  }).listen(0, '127.0.0.1');
  scope.defer(() => void target.close());
  await once(target, 'listening');

  const { url } = await startNats(scope);
  await Promise.all(['registration', 'health-aggregation'].map((name) => startService(scope, name, url)));

  const pace = { periodSeconds: 1, failureThreshold: 1 };
  const workloads = Array.from({ length: WORKLOADS }, (_, index) => ({
    name: `web-${index}`,
    service: 'web',
    address: '127.0.0.1',
    ports: { http: (target.address() as AddressInfo).port },
    checks: [
      { name: 'ready', httpGet: { path: `/${index}`, port: 'http' }, ...pace },
      { name: 'alive', role: 'liveness', tcpSocket: { port: 'http' }, ...pace },
    ],
  }));
  const pid = await runAgent(scope, url, workloads);

  const rounds = Math.ceil(ROUNDS * scale);
  await waitFor(`${rounds} rounds of checks`, () => requests >= rounds * WORKLOADS, {
    limitMs: (2 * rounds + 60) * SECOND,
  });
  return { agentMemoryMb: { muster: megabytesOf(pid, 'VmHWM') } };
};
