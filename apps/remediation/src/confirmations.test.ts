import { expect, it } from 'vitest';
import { Confirmations } from './confirmations.ts';

it.each([
  { name: 'a fresh confirmation serves one step', later: 250, want: [undefined, 'asked'] },
  { name: 'an older one serves none', later: 251 },
  { name: 'nor does one that was long in coming', takes: 251 },
  { name: 'nor one from before the clock was set back', later: -1 },
  { name: 'nor one for an earlier event', isChanged: true },
  { name: 'nor a blocking reason', answer: 'who knows' },
])('$name', async ({ takes = 0, later = 0, isChanged, answer, want = ['asked', 'asked'] }) => {
  let now = 1000;
  const executor = { blockingReason: async () => ((now += takes), answer) };
  const confirmations = new Confirmations({ now: () => now, executor });
  const event = { uid: 'a', revision: 1 };
  expect(await confirmations.confirmForSlot(event)).toBe(answer);
  now += later;
  executor.blockingReason = async () => 'asked';
  const current = isChanged ? { ...event, revision: 2 } : event;
  expect([await confirmations.confirmForStep(current), await confirmations.confirmForStep(current)]).toEqual(want);
});
