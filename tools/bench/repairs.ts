import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { kinds, RemediationPolicy, Webhook } from '@muster/contracts';
import { findCondition } from '@muster/domain/model';
import { Bus } from '@muster/platform/nats';
import { Host, type Scope } from '@muster/platform/runtime';
import { applyResource } from '@muster/platform/store';
import { AgentFleet } from './agents.ts';
import { percentile, type Benchmark } from './benchmark.ts';
import { workloadName } from './layout.ts';
import { startNats, startService } from './processes.ts';
import { Subscriber } from './subscriber.ts';

const WORKLOADS = 100_000;
const PAIRS = 30;
const TIMEOUT_MS = 300;
const APART_MS = 20;

/** From a target's deadline until its webhook is called, under one policy for the whole fleet. */
export const repairs: Benchmark = async ({ scope, scale, connections }) => {
  const workloads = Math.max(2 * PAIRS + 2, Math.ceil(WORKLOADS * scale));
  const { url: natsUrl } = await startNats(scope);
  await Promise.all(
    ['registration', 'health-aggregation', 'remediation'].map((name) => startService(scope, name, natsUrl)),
  );
  const subscriber = await Subscriber.start(scope, natsUrl);
  const agents = await AgentFleet.start(scope, { natsUrl, subscriber, workloads, connections, role: 'liveness' });
  const waiting = new Map<string, (at: number) => void>();
  await applyPolicy(scope, natsUrl, await receive(scope, (workload) => waiting.get(workload)?.(Date.now())));

  async function lateness(index: number, afterMs: number): Promise<number> {
    await scope.sleep(afterMs);
    const name = workloadName(index);
    const called = new Promise<number>((resolve) => waiting.set(name, resolve));
    agents.flip(index);
    const { conditions } = await subscriber.next(name, 'dead');
    return (await called) - Date.parse(findCondition(conditions, 'Live')?.since ?? '') - TIMEOUT_MS;
  }
  const pairs: [number, number][] = [];
  for (let pair = 0; pair <= PAIRS; pair++)
    pairs.push(await Promise.all([lateness(2 * pair, 0), lateness(2 * pair + 1, APART_MS)]));
  // The first pair also waits for the new policy to evaluate the whole fleet.
  const measured = pairs.slice(1);
  return {
    repairLatenessP50Ms: {
      muster: percentile(
        measured.map(([first]) => first),
        50,
      ),
    },
    repairLatenessAfterAnotherP50Ms: {
      muster: percentile(
        measured.map(([, second]) => second),
        50,
      ),
    },
    repairLatenessMaxMs: { muster: Math.max(...measured.flat()) },
  };
};

async function receive(scope: Scope, onRequest: (workload: string) => void): Promise<string> {
  const server = createServer((request, response) => {
    void request.toArray().then((chunks: Buffer[]) => {
      onRequest((JSON.parse(Buffer.concat(chunks).toString()) as { data: { workload: string } }).data.workload);
      response.end();
    });
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  scope.defer(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

async function applyPolicy(scope: Scope, natsUrl: string, url: string): Promise<void> {
  const host = new Host('error');
  scope.defer(() => host.scope.end());
  const bus = Bus.forService(host.context('bench'), { natsUrl });
  await bus.whenConnected(scope.signal);
  const metadata = { namespace: 'default', name: 'all' };
  const spec = {
    selector: { matchExpressions: [{ key: 'app', operator: 'Exists' }] },
    unhealthyConditions: [{ type: 'Live', status: 'False', timeout: `${TIMEOUT_MS}ms` }],
    steps: [{ webhook: { name: 'all' } }],
    maxUnhealthy: '100%',
    maxInFlight: 'unlimited',
  };
  await applyResource(bus, kinds.Webhook, Webhook.create({ metadata, spec: { url, secret: 'benchmark' } }));
  await applyResource(bus, kinds.RemediationPolicy, RemediationPolicy.create({ metadata, spec }));
}
