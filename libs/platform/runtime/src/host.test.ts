import { expect, it } from 'vitest';
import { Host } from './host.ts';

it('keeps a service working while a later one of its process takes its time to stop', async () => {
  const host = new Host('silent');
  const [gateway, router] = [host.serviceContext('gateway'), host.serviceContext('router')];
  let drained;
  await new Promise((isDraining) => {
    router.scope.defer(() => new Promise((resolve) => isDraining((drained = resolve))));
    host.exit();
  });
  expect([gateway.scope.child().isOver(), await host.endpoints.readiness.passes()]).toEqual([false, false]);
  drained();
  await host.exited;
  expect(gateway.scope.isOver()).toBe(true);
});
