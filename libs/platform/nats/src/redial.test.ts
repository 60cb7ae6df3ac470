import { HOUR } from '@muster/contracts/core';
import { onCleanup, startNats, startProxy, testContext } from '@muster/testing';
import { expect, it, vi } from 'vitest';
import { Bus } from './bus.ts';

it("reconnects after the machine's clock was set back", async () => {
  const proxy = await startProxy(await startNats());
  const bus = Bus.forService(testContext(), { natsUrl: proxy.url });
  await bus.whenConnected(bus.scope.signal);
  const { now } = Date;
  const date = vi.spyOn(Date, 'now').mockImplementation(() => now() - HOUR);
  onCleanup(() => date.mockRestore());
  proxy.disconnect();
  await expect.poll(() => [proxy.accepted, bus.connected]).toEqual([2, true]);
});
