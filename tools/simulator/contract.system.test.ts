// The tests that hold the store and the elections to a real NATS, run again on the simulated one.
import { Bus } from '@muster/platform/nats';
import { startNats, testContext } from '@muster/testing';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';

beforeAll(() => void vi.stubEnv('TEST_NATS_SIMULATED', 'true'));
afterAll(() => void vi.unstubAllEnvs());

const suites = import.meta.glob([
  '../../libs/platform/{store,election}/src/**/*.test.ts',
  '../../libs/platform/nats/src/calls.test.ts',
  '!**/*.system.test.ts',
]);
for (const [path, load] of Object.entries(suites)) describe(path.replace('../../', ''), load);

it('has run them on the simulated server', async () => {
  const context = testContext();
  const bus = Bus.forService(context, { natsUrl: (await startNats()).url });
  await bus.whenConnected(context.scope.signal);
  expect(bus.connection.info.server_name).toBe('simulated');
  expect(Object.keys(suites)).toContain('../../libs/platform/store/src/store.test.ts');
});
