import { HealthEvent } from '@muster/contracts';
import { formatTime, HOUR } from '@muster/contracts/core';
import { expect, it } from 'vitest';
import { Dependencies, Fleet } from './index.ts';

const instance = (service, agent, at, state = 'unknown') =>
  HealthEvent.create({
    ...{ namespace: 'default', service, agent, workload: agent, state, time: formatTime(at) },
    conditions: [{ type: 'Connected', status: state === 'healthy' ? 'True' : 'False', since: formatTime(at) }],
  });

function cleanUp(fleet, ...facts) {
  fleet.take(undefined, instance(...facts));
  fleet.take(instance(...facts), instance(...facts, 'removed'));
}

it('forgets a service an hour after it vanished, with no review', () => {
  const fleet = new Fleet();
  cleanUp(fleet, 'old', 'a', 0);
  cleanUp(fleet, 'recent', 'b', 1);
  cleanUp(fleet, 'new', 'c', HOUR);
  expect([...fleet.services.keys()]).toEqual(['default/recent', 'default/new']);
  expect([...fleet.troubled]).toEqual(['default/recent', 'default/new']);
});

it("counts a lasting service's cleanups only for the latest host and those that are still lost, with no review", () => {
  const fleet = new Fleet();
  fleet.take(undefined, instance('web', 'live', 0, 'healthy'));
  fleet.take(undefined, { ...instance('db', 'a', 0), workload: 'db' });
  for (const host of ['a', 'b', 'c']) cleanUp(fleet, 'web', host, 0);
  expect([...fleet.services.get('default/web').cleanedUp.keys()].map((key) => key.at(-1))).toEqual(['a', 'c']);
});

it('retires a vanished dependency though nobody asks what is down', () => {
  let now = 0;
  const dependencies = new Dependencies(() => now);
  dependencies.takeRemoval(instance('old', 'a', now, 'removed'));
  now = HOUR;
  dependencies.takeRemoval(instance('new', 'b', now, 'removed'));
  expect(dependencies.changeAt).toBe(2 * HOUR);
});
