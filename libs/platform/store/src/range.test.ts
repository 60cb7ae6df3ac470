import { kinds, streams } from '@muster/contracts';
import { Bus } from '@muster/platform/nats';
import { startNats, testContext } from '@muster/testing';
import { expect, it } from 'vitest';
import { readRange } from './range.ts';
import { openStream } from './streams.ts';

it('reads from a time under several filters, though one of them has only later records', async () => {
  const context = testContext();
  const bus = Bus.forService(context, { natsUrl: (await startNats()).url });
  await bus.whenConnected(context.scope.signal);
  await openStream(bus, streams.resources);
  const write = (kind, name) => bus.connection.request(kind.key('default', name), Uint8Array.of(0));
  const filters = [kinds.Workload, kinds.Remediation].map(({ prefix }) => `${prefix}>`);
  const sequencesSince = async (time) =>
    (await readRange(bus, { stream: streams.resources, filters, from: new Date(time), limit: 9 })).map(
      ({ sequence }) => sequence,
    );

  await write(kinds.Workload, 'early');
  const time = Date.now() + 1;
  await expect.poll(Date.now).toBeGreaterThan(time);
  expect(await sequencesSince(time)).toEqual([]);
  await write(kinds.Workload, 'late');
  for (const name of ['first', 'second']) await write(kinds.Remediation, name);
  expect(await sequencesSince(time)).toEqual([2, 3, 4]);
});
