import { commands } from '@muster/contracts';
import { Bus, handle } from '@muster/platform/nats';
import { startNats, testContext } from '@muster/testing';
import { expect, it } from 'vitest';
import { isRunning } from './ping.ts';

it('takes an agent for running until a lease after its last answer', async () => {
  const { url } = await startNats();
  const [context, to] = [testContext(), { namespace: 'default', name: 'vm-1' }];
  const [bus, agent] = [Bus.forService(context, { natsUrl: url }), new Bus(testContext(), { url, identity: to })];
  for (const each of [bus, agent]) await each.whenConnected(context.scope.signal);
  const lease = { leaseMs: 10 };
  const isRunningAt = (time) => isRunning(bus, lease, { to, timeoutMs: 60_000, now: () => time });
  expect(await isRunningAt(0)).toBe(false);

  const running = context.scope.child();
  handle(agent, running, commands.ping, () => ({}));
  await agent.connection.flush();
  expect(await isRunningAt(5)).toBe(true);
  await running.end();
  await agent.connection.flush();
  expect([await isRunningAt(14), await isRunningAt(15)]).toEqual([true, false]);
});
