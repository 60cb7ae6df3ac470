import { findNatsServer } from '@muster/platform/nats-server';
import { NatsCluster } from '@muster/testing/lab';
import { AgentFleet } from './agents.ts';
import { waitFor, type Benchmark } from './benchmark.ts';
import { metricOf, startService, type RunningService } from './processes.ts';
import { Subscriber } from './subscriber.ts';

const WORKLOADS = 1000;

/** On three NATS servers: from the signal that ends health-aggregation's leader until a change reaches a subscriber. */
export const takeover: Benchmark = async ({ scope, scale }) => {
  const { url: natsUrl } = await NatsCluster.start(scope, { binary: await findNatsServer(), sync: true });
  const start = (name: string): Promise<RunningService> => startService(scope, name, natsUrl, '--replicas', '3');
  await start('registration');
  let leader = await start('health-aggregation');
  const subscriber = await Subscriber.start(scope, natsUrl);
  const agents = await AgentFleet.start(scope, { natsUrl, subscriber, workloads: Math.ceil(WORKLOADS * scale) });

  async function secondsAfter(signal: NodeJS.Signals): Promise<number> {
    const standby = await start('health-aggregation');
    const begin = performance.now();
    process.kill(leader.pid, signal);
    // A leader that is stopping must not be the one to store the change.
    await waitFor('the standby to lead', async () => (await metricOf(standby, 'leader')) === 1);
    await agents.change(0);
    leader = standby;
    return (performance.now() - begin) / 1000;
  }
  return {
    takeoverAfterStopSeconds: { muster: await secondsAfter('SIGTERM') },
    takeoverAfterKillSeconds: { muster: await secondsAfter('SIGKILL') },
  };
};
