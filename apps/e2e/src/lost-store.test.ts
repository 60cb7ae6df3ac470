import { fakeClock } from '@muster/testing';
import { applyOver, connectTo, manifest } from '@muster/testing/bus';
import { expect, it } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { startWithAgent, stateOf } from './support/scenarios.ts';

it('has agents rebuild a lost store, and takes no lost record for a deleted one', async () => {
  const services = ['registration', 'health-aggregation'];
  const fleet = await startFleet({ services, clock: fakeClock({ isTicking: true }) });
  const { healthy } = await startWithAgent(fleet);
  const rebuiltAfter = ({ uid }) =>
    expect.poll(() => fleet.health('web-1')).toMatchObject({ state: 'healthy', uid: expect.not.stringMatching(uid) });
  await fleet.nats.restart({ wipe: true });
  await rebuiltAfter(healthy);
  expect(fleet.eventsOf('web-1').map(({ state }) => state)).not.toContain('removed');

  const bus = await connectTo(fleet.nats);
  await fleet.service('registration').ready();
  await applyOver(bus, manifest('Workload', 'db-1', { service: 'db', address: '192.0.2.1' }));
  await stateOf(fleet, 'db-1').toBe('healthy');
  const rebuilt = fleet.health('web-1');
  await bus.manager.streams.delete('MUSTER_RESOURCES');
  await rebuiltAfter(rebuilt);
  await fleet.clock.runUntil(stateOf(fleet, 'db-1').toBe('unknown'));
  expect(fleet.health('db-1').lastReportedState).toBe('healthy');
  expect(fleet.health('web-1').state).toBe('healthy');
});
