import { streams } from '@muster/contracts';
import { Bus } from '@muster/platform/nats';
import { natsBinary, testContext } from '@muster/testing';
import { NatsCluster } from '@muster/testing/lab';
import { expect, it } from 'vitest';
import { Election } from './election.ts';

it('gives the leases the replicas that they lack, as when the last server joins after the services', async () => {
  const context = testContext('registration');
  const { url } = await NatsCluster.start(testContext().scope, { binary: natsBinary() });
  const bus = new Bus(context, { url, identity: { namespace: '', name: context.name } });
  const election = new Election(bus, () => true);
  election.start();
  await expect.poll(() => election.isLeader()).toBe(true);

  const { name } = streams.leases;
  expect((await bus.manager.streams.update(name, { num_replicas: 2 })).config.num_replicas).toBe(2);
  await expect.poll(async () => (await bus.manager.streams.info(name)).config.num_replicas).toBe(3);
});
