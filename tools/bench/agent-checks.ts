import { SECOND } from '@muster/contracts/core';
import type { Scope } from '@muster/platform/runtime';
import { startConsul } from '@muster/testing/lab';
import { cpuMsOf, megabytesOf } from '../usage.ts';
import { waitFor, within, type Benchmark, type Run } from './benchmark.ts';
import { listen, range } from './interfaces/stage.ts';
import { workloadName } from './layout.ts';
import { runAgent, startNats, startService } from './processes.ts';
import { Subscriber } from './subscriber.ts';

const CHECKS = 1000;
const WARM_UP_MS = 5 * SECOND;
const MEASURE_MS = 10 * SECOND;

/** Gives the agent's process id. */
type Start = (scope: Scope, checks: number, port: number) => Promise<number>;

async function measure({ scope, scale }: Run, start: Start): Promise<Record<'cpu' | 'memory' | 'rate', number>> {
  const [checks, seen] = [Math.ceil(CHECKS * scale), new Set<string | undefined>()];
  let requests = 0;
  const port = await listen(scope, ({ url }, response) => {
    requests++;
    seen.add(url);
    response.end('ok');
  });
  const pid = await start(scope, checks, port);
  await waitFor('every check to run', () => seen.size === checks);
  await scope.sleep(WARM_UP_MS);
  const before = { time: performance.now(), cpuMs: cpuMsOf(pid), requests };
  await scope.sleep(MEASURE_MS);
  const ms = performance.now() - before.time;
  return {
    cpu: (100 * (cpuMsOf(pid) - before.cpuMs)) / ms,
    memory: megabytesOf(pid, 'VmHWM'),
    rate: (SECOND * (requests - before.requests)) / ms,
  };
}

/** Consul's is a client agent, whose server is another process, as Muster's control plane is. */
const startConsulAgent: Start = async (scope, checks, port) => {
  const server = await startConsul(scope);
  const [{ Port } = { Port: 0 }] = await server.call<{ Port: number }[]>('GET', 'agent/members');
  const services = range(checks).map((index) => ({
    ...{ id: workloadName(index), name: 'web', port },
    check: { http: `http://127.0.0.1:${port}/${index}`, interval: '1s' },
  }));
  const config = { server: false, bootstrap_expect: 0, node_name: 'vm', retry_join: [`127.0.0.1:${Port}`], services };
  return (await startConsul(scope, { config })).pid;
};

/** An agent with an HTTP check for each of its workloads, each second, beside Consul's. */
export const agentChecks: Benchmark = async (run) => {
  let falseStates = 0;
  const startAgent: Start = async (scope, checks, port) => {
    const { url } = await startNats(scope);
    await Promise.all(['registration', 'health-aggregation'].map((name) => startService(scope, name, url)));
    const { events } = await Subscriber.start(scope, url);
    events.on(scope, ({ state }) => (falseStates += Number(state !== 'starting' && state !== 'healthy')));
    const workloads = range(checks).map((index) => ({
      ...{ name: workloadName(index), service: 'web', address: '127.0.0.1', ports: { http: port } },
      checks: [{ name: 'ready', httpGet: { path: `/${index}`, port: 'http' }, periodSeconds: 1 }],
    }));
    return runAgent(scope, url, workloads);
  };
  const muster = await within(run, (part) => measure(part, startAgent));
  const consul = await within(run, (part) => measure(part, startConsulAgent));
  return {
    agentCpuPercent: { muster: muster.cpu, consul: consul.cpu },
    agentPeakMb: { muster: muster.memory, consul: consul.memory },
    agentChecksPerSecond: { muster: muster.rate, consul: consul.rate },
    agentFalseStates: { muster: falseStates },
  };
};
