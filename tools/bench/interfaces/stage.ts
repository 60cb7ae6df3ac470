import { fork } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Scope } from '@muster/platform/runtime';
import { AgentFleet } from '../agents.ts';
import { waitFor, type Run } from '../benchmark.ts';
import { serviceOf } from '../layout.ts';
import { isBusy, startNats, startService, type RunningService } from '../processes.ts';
import { Subscriber } from '../subscriber.ts';

/** The fleet that the rows of one size share. A row leaves it as it found it. */
export interface Stage {
  /** 1 at the usual size. */
  readonly size: number;
  readonly natsUrl: string;
  readonly gateway: RunningService;
  readonly agents: AgentFleet;
  /** `large` and `watched` are services, and each of `single` is one. */
  readonly workloads: Readonly<Record<'all' | 'large' | 'watched' | 'single', readonly number[]>>;
  whenAtRest(): Promise<void>;
  /** Since it was last asked. */
  slowestOtherChangeMs(): Promise<number>;
}

interface Job {
  /** Of the process whose memory counts. */
  readonly pid: number;
  /** It may give the seconds that count, if that is not all of its time. */
  run(): Promise<unknown>;
}

export interface Row {
  /** Its job is the same at every size. */
  readonly isConstant?: boolean;
  prepare(stage: Stage, scope: Scope): Job | Promise<Job>;
}

export const range = (length: number, from = 0): number[] => Array.from({ length }, (_, index) => from + index);

/** Gives the port. */
export async function listen(scope: Scope, listener: RequestListener): Promise<number> {
  const server = createServer(listener);
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }), 'listening');
  scope.defer(() => server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}

/** Has these workloads fail until the scope ends. */
export function fail({ agents }: Stage, scope: Scope, workloads: readonly number[]): Promise<void> {
  scope.defer(() => agents.change(workloads));
  return agents.change(workloads);
}

export async function startStage({ scope, connections }: Run, size: number): Promise<Stage> {
  const part = (count: number, from = 0): number[] => range(Math.ceil(count * size), Math.ceil(from * size));
  const workloads = { all: part(2000), large: part(1000), watched: part(200, 1000), single: part(300, 1200) };
  const port = await listen(scope, (_request, response) => response.end());
  const placeOf = (index: number): { service: string; address: string; ports: Record<string, number> } => {
    // It has no port for the router, which takes no service of that size.
    if (index < 1000 * size)
      return { service: 'large', address: `127.2.${index >> 8}.${index & 255}`, ports: { grpc: port, metrics: port } };
    const service = index < 1200 * size ? 'watched' : index < 1500 * size ? `single-${index}` : serviceOf(index);
    return { service, address: '127.0.0.1', ports: { http: port } };
  };

  const { url: natsUrl } = await startNats(scope);
  const start = (name: string): Promise<RunningService> => startService(scope, name, natsUrl);
  const [gateway, ...leaders] = await Promise.all([
    start('gateway'),
    ...['health-aggregation', 'registration', 'membership', 'remediation', 'incidents'].map(start),
  ]);
  const subscriber = await Subscriber.start(scope, natsUrl);
  const options = { natsUrl, subscriber, workloads: workloads.all.length, connections, placeOf };
  const agents = await AgentFleet.start(scope, options);
  const bystander = fork(new URL('bystander.ts', import.meta.url), [natsUrl, gateway.url]);
  scope.defer(() => bystander.kill());
  await once(bystander, 'message');
  const isAtRest = async (): Promise<boolean> => !(await Promise.all(leaders.map(isBusy))).includes(true);
  return {
    ...{ size, natsUrl, gateway, agents, workloads },
    whenAtRest: () => waitFor('the services to rest', isAtRest, { pauseMs: 250 }),
    async slowestOtherChangeMs() {
      bystander.send('');
      return ((await once(bystander, 'message')) as [number])[0];
    },
  };
}
