import { expect, it, vi } from 'vitest';
import { followItems } from './follow.ts';
import { health } from './listings/listing.ts';

const event = (workload: string, revision: number, state = 'healthy') => ({
  type: 'changed',
  item: { namespace: 'default', workload, revision, state },
});
const [synced, reset] = [{ type: 'synced' }, { type: 'reset' }];

it.each([
  {
    name: 'sorts the snapshot as people count',
    signals: [event('web-10', 1), event('web-2', 1), synced, event('a', 1)],
    want: ['web-2@1 web-10@1', 'a@1'],
  },
  {
    name: 'drops a snapshot that was cut off',
    signals: [event('a', 1), reset, event('b', 1), synced],
    want: ['b@1'],
  },
  {
    name: 'gives every change that a resumed watch catches up on',
    signals: [event('a', 1), synced, event('a', 2), event('a', 3), synced],
    want: ['a@1', 'a@2', 'a@3'],
  },
  {
    name: 'gives only what differs after a reset, and says what is gone',
    signals: [event('a', 1), event('b', 1), event('c', 1), synced, reset, event('a', 1), event('b', 4), synced],
    want: ['a@1 b@1 c@1', 'b@4'],
    told: ['default/c is no longer listed.\n'],
  },
  {
    name: 'does not miss a workload whose removal it has given',
    signals: [event('a', 1), synced, event('a', 2, 'removed'), reset, synced],
    want: ['a@1', 'a@2'],
  },
])('a watch $name', async ({ signals, want, told = [] }) => {
  const stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  const steps = [];
  for await (const step of followItems(health, signals)) {
    steps.push((step.items ?? [step.item]).map(({ workload, revision }) => `${workload}@${revision}`).join(' '));
  }
  const written = stderr.mock.calls.flat();
  stderr.mockRestore();
  expect({ steps, written }).toEqual({ steps: want, written: told });
});
