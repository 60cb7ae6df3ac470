import { LeaderLease, leaseSubject, streams } from '@muster/contracts';
import { Bus } from '@muster/platform/nats';
import { writeRecord } from '@muster/platform/store';
import { fakeClock, startNats, startProxy, testContext } from '@muster/testing';
import { expect, it } from 'vitest';
import { Election } from './election.ts';

/** A replica with a clock of its own, once it has read the lease. */
async function candidate({ url }, isFit = () => true) {
  const [context, clock] = [testContext('registration'), fakeClock()];
  const bus = new Bus(context, { url, identity: { namespace: '', name: context.name }, clock });
  const election = new Election(bus, isFit);
  const hasLooked = () => new Promise((resolve) => election.changes.on(context.scope, resolve));
  election.start();
  await hasLooked();
  return { election, clock, bus };
}

it('gives up the lead when it has not renewed its lease for three seconds', async () => {
  const proxy = await startProxy(await startNats());
  const { election, clock } = await candidate(proxy);
  proxy.cut();
  await clock.advance(2999);
  expect(election.isLeader()).toBe(true);
  await clock.advance(1);
  expect(election.isLeader()).toBe(false);
  proxy.disconnect();
});

it('leaves a whole lease to a leader that shows no presence, as one of 0.1.0', async () => {
  const nats = await startNats();
  const { bus } = await candidate(nats, () => false);
  await writeRecord(bus, leaseSubject('registration'), LeaderLease.encode(LeaderLease.create({ holder: 'old' })), 0);
  const standby = await candidate(nats);
  // Enough for it to ask after the leader, and to read and take the lease.
  for (let trips = 0; trips < 10; trips++) await standby.bus.manager.streams.info(streams.leases.name);
  expect([standby.election.isLeader(), standby.election.hasOtherLeader()]).toEqual([false, true]);
  await standby.clock.runUntil(expect.poll(() => standby.election.isLeader()).toBe(true));
});

it('takes over once the lease has stood still for three seconds on its own clock', async () => {
  const nats = await startNats();
  const leader = await candidate(nats);
  const { election, clock } = await candidate(nats);
  expect([leader.election.isLeader(), election.isLeader(), election.hasOtherLeader()]).toEqual([true, false, true]);

  let announcements = 0;
  election.changes.on(testContext().scope, () => announcements++);
  for (let polls = 1; !election.isLeader(); polls++) {
    await clock.advance(200);
    // One comes from its timer, and one when it has read the lease.
    await expect.poll(() => announcements).toBe(2 * polls);
  }
  expect(clock.monotonic()).toBe(3000);
});

it('takes over at once from a leader whose connection has closed', async () => {
  const nats = await startNats();
  const proxy = await startProxy(nats);
  await candidate(proxy);
  const { election, clock } = await candidate(nats);
  proxy.cut();
  proxy.disconnect();
  await expect.poll(async () => (await clock.advance(200), election.isLeader()), { interval: 50 }).toBe(true);
  expect(clock.monotonic()).toBeLessThan(3000);
});

it('leads again only on a fresh lease after it was unfit', async () => {
  let isFit = true;
  const { election, clock } = await candidate(await startNats(), () => isFit);
  isFit = false;
  await clock.advance(750);
  expect(election.isLeader()).toBe(false);
  isFit = true;
  await clock.advance(200);
  await expect.poll(() => election.isLeader()).toBe(true);
});
