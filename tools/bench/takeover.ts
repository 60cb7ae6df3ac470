import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '@muster/contracts/core';
import { waitFor, type Benchmark } from './benchmark.ts';
import { Deployment } from './deployment.ts';
import { registerFleet } from './load.ts';
import { metricOf, startNats, startService } from './processes.ts';

const WORKLOADS = 100_000;
/** Every agent sends two heartbeats in this time, and so gives the new leader its chance to ask. */
const AFTERMATH_MS = 5 * SECOND;

/** From the signal that ends health-aggregation's leader until a change reaches a subscriber. */
export const takeover: Benchmark = async ({ scope, scale, connections }) => {
  const workloads = Math.ceil(WORKLOADS * scale);
  const { url: natsUrl } = await startNats(scope);
  const muster = await Deployment.start(scope, { natsUrl, workloads, connections });
  await registerFleet(muster, workloads);

  async function secondsAfter(signal: NodeJS.Signals): Promise<number> {
    const leader = muster.service('health-aggregation');
    const standby = await startService(scope, leader.name, natsUrl);
    await muster.whenAtRest();
    const begin = performance.now();
    process.kill(leader.pid, signal);
    // A leader that is stopping must not be the one to store the change.
    await waitFor('the standby to lead', async () => (await metricOf(standby, 'leader')) === 1, { pauseMs: 50 });
    await muster.change([0]);
    const seconds = (performance.now() - begin) / SECOND;
    muster.services = muster.services.map((service) => (service === leader ? standby : service));
    await sleep(AFTERMATH_MS);
    return seconds;
  }
  return {
    takeoverAfterStopSeconds: { muster: await secondsAfter('SIGTERM') },
    takeoverAfterKillSeconds: { muster: await secondsAfter('SIGKILL') },
    takeoverResends: { muster: muster.fleet.resends },
  };
};
