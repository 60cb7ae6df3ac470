import { agentCalls, Hello, Welcome } from '@muster/contracts';
import { MusterError } from '@muster/contracts/core';
import { metricIn, startNats, startProxy, testContext } from '@muster/testing';
import { expect, it, vi } from 'vitest';
import { Bus } from './bus.ts';
import { call, handle } from './calls.ts';

async function connect(handler) {
  const { url } = await startNats();
  const context = testContext('registration');
  const service = Bus.forService(context, { natsUrl: url });
  if (handler) handle(service, context.scope, agentCalls.hello, handler);
  const agent = new Bus(testContext(), { url, identity: { namespace: 'shop', name: 'vm.example' } });
  for (const bus of [service, agent]) await bus.whenConnected(context.scope.signal);
  await service.connection.flush();
  const dropped = async () => metricIn(await context.endpoints.registry.render(), 'muster_bus_dropped_messages_total');
  return { agent, dropped, hello: (draft) => call(agent, agentCalls.hello, Hello.create(draft)) };
}

it("gives the handler the request and the sender, and the caller the handler's reply", async () => {
  const handler = vi.fn(() => Welcome.create({ assignmentChecksum: 2 ** 40 }));
  const { hello } = await connect(handler);
  expect((await hello({ instance: 'i' })).assignmentChecksum).toBe(2 ** 40);
  expect(handler).toHaveBeenCalledWith(Hello.create({ instance: 'i' }), { namespace: 'shop', name: 'vm.example' });
});

it.each([
  {
    name: 'passes on an expected failure',
    thrown: new MusterError('superseded', 'why'),
    code: 'superseded',
    message: /^why$/,
  },
  {
    name: 'keeps the details of a bug in the log',
    thrown: new TypeError('secret'),
    code: 'internal',
    message: /its log has/,
  },
])('$name', async ({ thrown, code, message }) => {
  const { hello } = await connect(() => Promise.reject(thrown));
  await expect(hello()).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
});

it('names a service that is not running, and a message that is too large', async () => {
  const { hello } = await connect();
  await expect(hello()).rejects.toThrow('the registration service is not running or not ready');
  await expect(hello({ instance: 'x'.repeat(2 ** 21) })).rejects.toThrow('too large for NATS');
});

it('fails calls as soon as the connection is lost', async () => {
  const proxy = await startProxy(await startNats());
  const context = testContext();
  const bus = Bus.forService(context, { natsUrl: proxy.url });
  await bus.whenConnected(context.scope.signal);
  proxy.cut();
  const requests = Promise.allSettled([call(bus, agentCalls.hello, Hello.create(), { timeoutMs: 3_600_000 })]);
  proxy.disconnect();
  for (const { reason } of await requests) expect(reason.message).toContain('the connection to NATS was lost');
});

it("counts and drops what does not decode, has no valid sender, or wants its answer outside the sender's inbox", async () => {
  const handler = vi.fn(() => Welcome.create());
  const { agent, dropped, hello } = await connect(handler);
  const subject = 'muster.v1.agent.shop.vm_example.hello';
  agent.connection.publish(subject, Uint8Array.of(255, 255, 255));
  agent.connection.publish('muster.v1.agent.Shop.vm.hello');
  agent.connection.publish(subject, '', { reply: 'muster.v1.health.shop.web.a' });
  agent.connection.publish(subject, '', { reply: '_INBOX.shop.other.1' });
  await hello();
  expect(handler).toHaveBeenCalledOnce();
  expect(await dropped()).toBe(4);
});
