import { Coverage, COVERAGE_SUBJECT, Uptime, uptimes } from '@muster/contracts';
import { DAY, MINUTE } from '@muster/contracts/core';
import { recordUptime } from '@muster/domain/history';
import { Bus } from '@muster/platform/nats';
import { Host } from '@muster/platform/runtime';
import { writeRecord } from '@muster/platform/store';
import { Client, waitFor as waitForGoal } from '@muster/sdk/client';
import pLimit from 'p-limit';
import { percentile, secondsFor, waitFor, type Benchmark, type Figures } from './benchmark.ts';
import { Deployment } from './deployment.ts';
import { hostsFor, serviceOf, workloadsOn } from './layout.ts';
import { registerFleet } from './load.ts';
import { startNats, startService } from './processes.ts';

const WORKLOADS = 100_000;
const YEAR = 365 * DAY;
const OUTAGES = 730;
const CHANGES_OF_EACH = 2;
const TRIES = 20;

/** Two outages a day, of up to ten minutes. */
function yearOf(service: string, now: number): Uptime {
  const name = { namespace: 'default', service };
  let uptime = recordUptime(undefined, name, 'up', now - YEAR);
  for (let outage = 0; outage < OUTAGES; outage++) {
    const start = Math.round(now - YEAR + ((outage + Math.random() / 2) * YEAR) / OUTAGES);
    uptime = recordUptime(uptime, name, 'down', start);
    uptime = recordUptime(uptime, name, 'up', start + Math.ceil(Math.random() * 10 * MINUTE));
  }
  return Uptime.create(uptime);
}

async function timed(ask: () => Promise<readonly unknown[]>, atLeast: number): Promise<Figures> {
  const samples: number[] = [];
  for (let each = 0; each < TRIES; each++) {
    const seconds = await secondsFor(async () => {
      if ((await ask()).length < atLeast) throw new Error('an answer is incomplete');
    });
    samples.push(1000 * seconds);
  }
  return { muster: Math.max(...samples) };
}

/** `wait`, `availability` and `history`, through the client that the command and the SDK use. */
export const history: Benchmark = async ({ scope, scale, connections }) => {
  const workloads = Math.ceil(WORKLOADS * scale);
  const { url: natsUrl } = await startNats(scope);
  const deployment = await Deployment.start(scope, { natsUrl, workloads, connections });
  await registerFleet(deployment, workloads);
  for (let round = 0; round < CHANGES_OF_EACH; round++)
    await pLimit(128).map(Array(hostsFor(workloads)).keys(), (host) => deployment.change(workloadsOn(host, workloads)));

  const host = new Host('error');
  scope.defer(() => host.scope.end());
  const bus = Bus.forService(host.context('bench'), { natsUrl });
  await bus.whenConnected(scope.signal);
  const services = [...new Set(Array.from({ length: workloads }, (_, index) => serviceOf(index)))];
  const now = Date.now();
  for (const service of services) {
    const uptime = yearOf(service, now);
    await writeRecord(bus, uptimes.keyOf(uptime), Uptime.encode(uptime), 0);
  }
  await writeRecord(bus, COVERAGE_SUBJECT, Coverage.encode({ until: now, gaps: [] }), 0);
  await startService(scope, 'incidents', natsUrl);
  await deployment.whenAtRest();

  const client = new Client({ url: deployment.service('gateway').url });
  const waits: number[] = [];
  for (let each = 0; each < TRIES; each++) {
    const workload = Math.floor((each * workloads) / TRIES);
    let isWaiting = false;
    const terms = { timeoutMs: MINUTE, onProgress: () => (isWaiting = true) };
    await deployment.change([workload]);
    const waited = waitForGoal(client, { namespace: 'default', service: serviceOf(workload) }, 'routable=all', terms);
    await waitFor('the wait to begin', () => isWaiting);
    waits.push(1000 * (await secondsFor(() => Promise.all([waited, deployment.change([workload])]))));
  }
  const since = '365d';
  return {
    waitP50Ms: { muster: percentile(waits, 50) },
    waitSlowestMs: { muster: Math.max(...waits) },
    availabilitySlowestMs: await timed(() => client.availability({ since }), services.length),
    historySlowestMs: await timed(
      async () => (await client.timeline('default', { service: serviceOf(0), since })).items,
      OUTAGES,
    ),
  };
};
